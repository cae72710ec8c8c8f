/* What the parts of proactor-cp share. Everything runs in fibers on one loop:
 *
 *   operands.c    decides where each argument goes
 *   tree.c        walks directories, which folder.c keeps open for as long as they are needed
 *   entry.c       copies anything else, in the order that backlog.c gives
 *   file.c        takes the files that are large or unusual, and contents.c moves their bytes
 *   attributes.c  gives each copy its permissions and times
 */
#ifndef CP_COPIER_H
#define CP_COPIER_H

#include "backlog.h"
#include "options.h"
#include "progress.h"

#include <proactor/proactor.h>

typedef struct folder folder;

typedef struct identity {
    uint64_t device;
    uint64_t inode;
} identity;

typedef struct copier {
    cp_options options;
    pro_loop *loop;
    progress progress;
    bool failed;

    identity *sources; /* those on the command line, sorted */
    size_t source_count;
    bool copies_trees;
    bool attributes_failed; /* so the volume may well refuse those of every file */

    backlog backlog;
    unsigned runners;          /* fibers that copy entries */
    pro_event *moved_on;       /* one of them took an entry, or ended */
    struct block_pool *blocks; /* for --direct */
} copier;

/* One thing to copy: its two names, relative to the two sides of `folder`. On the command line
 * there is no folder, and they are paths. */
typedef struct route {
    copier *copier;
    folder *folder;
    const char *from;
    const char *to;
} route;

static inline identity identity_of(const pro_file_info *info) {
    return (identity){info->device, info->inode};
}

static inline bool is_same(identity one, identity other) {
    return one.device == other.device && one.inode == other.inode;
}

static inline int compare_identities(const void *left, const void *right) {
    const identity *one = left, *other = right;
    if (one->device != other->device)
        return one->device < other->device ? -1 : 1;
    return (one->inode > other->inode) - (one->inode < other->inode);
}

#endif
