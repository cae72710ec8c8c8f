/* Signalling a process group through its leader's pidfd: Linux 6.9 and later. */
#include "os/posix/posix.h"

#include <sys/syscall.h>

#ifndef PIDFD_SIGNAL_PROCESS_GROUP
#define PIDFD_SIGNAL_PROCESS_GROUP (1U << 2)
#endif

int pro__posix_group_open(pid_t leader) {
    int group = posix_new_fd(syscall(SYS_pidfd_open, leader, 0));
    int error = group < 0 ? 0 : pro__posix_group_signal(group, 0);
    if (error)
        close(group);
    return error ? error : group;
}

int pro__posix_group_signal(int group, int native) {
    return (int)posix_outcome(
        syscall(SYS_pidfd_send_signal, group, native, NULL, PIDFD_SIGNAL_PROCESS_GROUP));
}
