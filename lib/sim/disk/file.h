/* Open files and directories. */
#ifndef PROACTOR_SIM_DISK_FILE_H
#define PROACTOR_SIM_DISK_FILE_H

#include "sim/disk/inode.h"

typedef enum lock_kind {
    LOCK_NONE,
    LOCK_SHARED,
    LOCK_EXCLUSIVE
} lock_kind;

typedef struct locked_range {
    uint64_t start;
    uint64_t end;
    lock_kind kind;
} locked_range;

typedef ARRAY(locked_range) locked_ranges;

typedef struct open_file {
    object object;
    list_link link; /* in its inode's `openers` */
    inode *inode;
    pro_fd fd;      /* its first */
    unsigned flags; /* pro_open_flags, with those that they imply */
    uint64_t position;
    bool fails_next_write; /* the last one was cut short by a fault */
    lock_kind lock;
    locked_ranges ranges;
    ARRAY(char *) unlisted; /* the entries that a listing has yet to give */
    char listed[NAME_BYTES_MAX + 1];
} open_file;

/* A slash at the end leads through a symlink, whatever the flags say. */
static inline unsigned flags_for_path(const char *path, unsigned flags) {
    return *path && path[strlen(path) - 1] == '/' ? flags & ~(unsigned)PRO_OPEN_NO_FOLLOW : flags;
}

/* open.c */

/* NULL unless the descriptor is a file or directory of the disk's host. */
open_file *pro__sim_file_at(const disk *self, const os_descriptor *descriptor);

int pro__sim_file_open(disk *self, os_place place, unsigned flags, unsigned permissions,
                       open_file **opened);

int pro__sim_listing_open(disk *self, os_place place, unsigned flags, open_file **opened);
int pro__sim_listing_next(open_file *self, bool in_full, pro_entry *entry);

/* data.c. These let simulated time pass, if they sync. */

int64_t pro__sim_file_transfer(open_file *self, const os_call *call);
int pro__sim_file_truncate(open_file *self, uint64_t size);
int pro__sim_file_change_space(open_file *self, uint64_t offset, uint64_t size,
                               os_space_change how);
os_extent pro__sim_file_find_data(const open_file *self, uint64_t offset);

/* Syncs what is at `place`. */
int pro__sim_sync(disk *self, os_place place, bool data_only);

/* locks.c */

int pro__sim_file_lock(open_file *self, lock_kind kind);
int pro__sim_file_lock_range(open_file *self, uint64_t offset, uint64_t size, unsigned flags);

/* timing.c */

/* Lets the time of a call pass, which takes up to `latencies` times the disk's. */
void pro__sim_disk_wait(disk *self, unsigned latencies);

/* Comes just before a change. It does not return if the power is cut there. */
void pro__sim_disk_before_change(disk *self);

#endif
