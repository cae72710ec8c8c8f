/* A host's disk, as the rest of the simulator sees it. It has one file system, whose root is the
 * working directory. Programs run as root, with a umask of 022. */
#ifndef PROACTOR_SIM_DISK_DISK_H
#define PROACTOR_SIM_DISK_DISK_H

#include "sim/host/process.h"

typedef struct disk disk;

/* Which unsynced changes outlast a power cut. */
typedef enum disk_survivors {
    SURVIVORS_NONE,
    SURVIVORS_ALL,
    SURVIVORS_RANDOM
} disk_survivors;

disk *pro__sim_disk_create(pro_sim_host *host);
void pro__sim_disk_free(disk *self);

/* No file may be open. */
void pro__sim_disk_cut_power(disk *self, generator *random, disk_survivors survivors);

/* With a NULL `path`, it chooses a sector itself. */
void pro__sim_disk_damage(disk *self, const char *path, uint64_t offset, generator *random);

/* The names of Unix sockets. Both give the inode's number, or a negated errno. */
int64_t pro__sim_disk_make_socket(disk *self, const char *path);
int64_t pro__sim_disk_find_socket(disk *self, const char *path);

/* Gives -ENOSYS for a call that is not the disk's. */
int64_t pro__sim_perform_on_disk(process *owner, const os_call *call);

#endif
