/* POSIX knows a process group only by its number. */
#include "os/posix/posix.h"

int pro__posix_group_open(pid_t leader) {
    (void)leader;
    return -ENOSYS;
}

int pro__posix_group_signal(int group, int native) {
    (void)group, (void)native;
    return -ENOSYS;
}
