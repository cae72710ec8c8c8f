/* The inside of a disk. Each inode exists twice: as programs see it, and as it is stored. A list of
 * changes leads from the second to the first, and a power cut keeps any part of that list. */
#ifndef PROACTOR_SIM_DISK_INODE_H
#define PROACTOR_SIM_DISK_INODE_H

#include "os/file.h"
#include "os/path.h"
#include "sim/disk/content.h"
#include "sim/disk/disk.h"
#include "sim/disk/table.h"

#define FILE_SIZE_MAX (UINT64_C(1) << 44)

enum {
    NAME_BYTES_MAX = 255,
    PATH_BYTES_MAX = 4095,
    DISK_UMASK = 022
};

typedef struct attributes {
    unsigned permissions;
    uint32_t owner;
    uint32_t group;
    pro_timestamp accessed;
    pro_timestamp modified;
    pro_timestamp changed;
} attributes;

typedef struct inode_state {
    content content;
    name_table entries; /* whose values are inodes */
    attributes attributes;
    name_table xattrs;
} inode_state;

typedef struct inode {
    list_link link; /* in the disk's `inodes` */
    disk *disk;
    uint64_t number;
    pro_file_type type;
    char *target;         /* of a symlink */
    uint64_t device;      /* that it represents */
    struct inode *parent; /* of a directory that has a name */
    inode_state cached;
    inode_state stored;
    list changes;
    uint64_t unstored_bytes; /* roughly the memory that those take */
    size_t names;
    size_t subdirectories;
    list openers;
    bool may_be_linked;     /* although it has no name */
    bool is_stored_unnamed; /* it has got its first name since its attributes were stored */
    bool is_marked;
} inode;

struct disk {
    pro_sim_host *host;
    inode *root;
    list inodes;
    size_t inode_count;
    size_t collect_at; /* that count */
    uint64_t latest_number;
    uint64_t latest_change;
    uint64_t blocks_used;
};

/* inode.c */

/* It must get a name or an opener before the next is made. */
inode *pro__sim_inode_create(disk *self, pro_file_type type, unsigned permissions);

/* Gives its space back, if it has neither a name nor an opener. */
void pro__sim_inode_drop_if_unused(inode *self);

/* Sets the time of the latest change, and with `modified` that of the contents too. */
void pro__sim_inode_touch(inode *self, bool modified);

/* Frees the inodes that not even a power cut could bring back. */
void pro__sim_disk_collect(disk *self);

uint64_t pro__sim_disk_spare_blocks(const disk *self);

static inline uint64_t disk_device(const disk *self) {
    return self->host->index + 1;
}

static inline inode *entry_of(const inode *directory, const char *name) {
    const table_row *row = pro__sim_table_find(&directory->cached.entries, name);
    return row ? row->value : NULL;
}

/* changes.c */

typedef enum change_kind {
    CHANGE_WRITE, /* of zeros, without `data` */
    CHANGE_PUNCH,
    CHANGE_RESERVE,
    CHANGE_SIZE,
    CHANGE_ENTRIES
} change_kind;

/* What a name refers to from now on. A NULL `target` removes it. */
typedef struct entry_change {
    const char *name;
    inode *target;
} entry_change;

typedef struct change {
    list_link link;
    uint64_t number;
    change_kind kind;
    bool is_durable; /* it is listed only to keep its place after earlier changes */
    uint64_t offset;
    uint64_t size;
    const char *data;
    entry_change entries[2]; /* stored both or neither; the second may have no name */
} change;

/* Makes a change to what programs see, and lists a copy of it. Gives its number. */
uint64_t pro__sim_inode_change(inode *self, change made);

/* Stores the changes up to that number. */
void pro__sim_inode_sync(inode *self, uint64_t last, bool with_attributes);

/* Makes one change durable, if it is still listed. */
void pro__sim_inode_sync_one(inode *self, uint64_t number);

/* Forgets random parts of the writes and changes of entries in that range of numbers. */
void pro__sim_inode_fail_sync(inode *self, uint64_t first, uint64_t last, generator *random);

/* Stores the changes that survive, and forgets the others. */
void pro__sim_inode_cut_power(inode *self, generator *random, disk_survivors survivors);

/* lookup.c */

/* Where a path leads. */
typedef struct location {
    inode *directory; /* that has the last name */
    inode *found;     /* or NULL */
    char name[NAME_BYTES_MAX + 1];
    bool is_entry;        /* the name is not ".", ".." or the root's */
    bool wants_directory; /* a slash follows it */
} location;

/* A missing last name is no error. It heeds PRO_OPEN_NO_FOLLOW, _BENEATH and _CREATE. */
int pro__sim_locate(disk *self, os_place place, unsigned flags, location *where);

/* The same for something that must exist. Without a path, it is the descriptor's own inode. */
int pro__sim_find(disk *self, os_place place, unsigned flags, inode **found);

/* names.c */

/* Gives the new inode in `where->found`. */
int pro__sim_create_at(location *where, pro_file_type type, unsigned permissions);

/* Makes a file, a directory or anything else but a symlink. `made` may be NULL. */
int pro__sim_make(disk *self, os_place place, pro_file_type type, unsigned permissions,
                  inode **made);

int pro__sim_make_symlink(disk *self, const char *target, os_place place);
int pro__sim_remove(disk *self, os_place place, bool as_directory);
int pro__sim_link(inode *linked, os_place to);
int pro__sim_rename(disk *self, os_place from, os_place to, unsigned flags);

/* attributes.c */

pro_file_info pro__sim_inode_info(const inode *self);
void pro__sim_inode_set_attributes(inode *self, const os_attributes *wanted);

/* Any of the four calls on extended attributes. */
int64_t pro__sim_inode_xattr(inode *self, os_call_code code, const os_file_args *args);

pro_volume_info pro__sim_disk_info(const disk *self);

#endif
