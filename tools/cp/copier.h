/* What the parts of proactor-cp share. Everything runs in fibers on one loop:
 *
 *   operands.c     decides where each argument goes, and parents.c makes the way for --parents
 *   tree.c         walks directories, which folder.c keeps open for as long as they are needed
 *   entry.c        hands anything else to worker fibers, in the order that entry_queue.c gives
 *   small_files.c  copies small, new files in batches
 *   item.c         takes the rest one by one, after overwrite.c has looked at the destination
 *   file.c         copies large, existing or special files, and contents.c moves their data
 *   link.c         makes links instead, for -l and -s and for the names in link_groups.c
 *   attributes.c   gives each copy its owner, permissions and times, and calls xattrs.c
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

typedef struct allowed_owner {
    bool is_set;
    uint32_t owner;
    uint32_t group;
} allowed_owner;

enum {
    ALLOWED_OWNERS_MAX = 64
};

typedef struct copier {
    cp_options options;
    pro_loop *loop;
    progress progress;
    bool failed;

    file_id *source_ids; /* of the sources on the command line, sorted */
    size_t source_id_count;
    bool copies_trees;
    bool attributes_failed; /* the file system may refuse them for every file */
    allowed_owner allowed_owners[ALLOWED_OWNERS_MAX]; /* a cache, for attributes.c */
    void *link_groups;                                /* a tree for tsearch */
    pro_event *group_unlocked;
    pro_handle *answers; /* standard input, for -i */

    entry_queue queue;
    size_t unfinished;         /* entries that are queued or being copied */
    unsigned workers;          /* fibers that copy entries */
    unsigned batch_max;        /* the most entries that one of them takes at once */
    pro_event *worker_event;   /* set when a worker takes an entry or ends */
    struct block_pool *blocks; /* for --direct, and copies through memory */
} copier;

/* The source and destination of one item, relative to the two directories of `folder`. For an item
 * on the command line, `folder` is NULL and both are paths. */
typedef struct path_pair {
    copier *copier;
    folder *folder;
    const char *from;
    const char *to;
} path_pair;

static inline bool follows_symlink(const path_pair *paths) {
    cp_follow follow = paths->copier->options.follow;
    return follow == FOLLOW_ALL || (follow == FOLLOW_OPERANDS && !paths->folder);
}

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
