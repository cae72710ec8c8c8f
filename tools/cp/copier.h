/* What the parts of proactor-cp share. Everything runs in fibers on one loop:
 *
 *   operands.c    decides where each argument goes
 *   tree.c        walks directories, which folder.c keeps open for as long as they are needed
 *   entry.c       copies anything else, in the order that entry_queue.c gives
 *   file.c        copies large, existing or special files, and contents.c moves their data
 *   attributes.c  gives each copy its permissions and times
 */
#ifndef CP_COPIER_H
#define CP_COPIER_H

#include "entry_queue.h"
#include "options.h"
#include "progress.h"

#include <proactor/proactor.h>

typedef struct folder folder;

typedef struct file_id {
    uint64_t device;
    uint64_t inode;
} file_id;

typedef struct copier {
    cp_options options;
    pro_loop *loop;
    progress progress;
    bool failed;

    file_id *source_ids; /* of the sources on the command line, sorted */
    size_t source_id_count;
    bool copies_trees;
    bool attributes_failed; /* the file system may refuse them for every file */

    entry_queue queue;
    unsigned workers;          /* fibers that copy entries */
    pro_event *worker_event;   /* set when a worker takes an entry or ends */
    struct block_pool *blocks; /* for --direct */
} copier;

/* The source and destination of one item, relative to the two directories of `folder`. For an item
 * on the command line, `folder` is NULL and both are paths. */
typedef struct path_pair {
    copier *copier;
    folder *folder;
    const char *from;
    const char *to;
} path_pair;

static inline file_id file_id_of(const pro_file_info *info) {
    return (file_id){info->device, info->inode};
}

static inline bool is_same_file(file_id one, file_id other) {
    return one.device == other.device && one.inode == other.inode;
}

static inline int compare_file_ids(const void *left, const void *right) {
    const file_id *one = left, *other = right;
    if (one->device != other->device)
        return one->device < other->device ? -1 : 1;
    return (one->inode > other->inode) - (one->inode < other->inode);
}

#endif
