/* The CPUs that a process may use, and keeping a thread on some of them. */
#ifndef PROACTOR_OS_CPUS_H
#define PROACTOR_OS_CPUS_H

#include <proactor/types.h>

/* How many CPUs' worth of time the process's cgroups allow, rounded up; SIZE_MAX without a limit.
 * `root` is put before every path, and is "" outside tests. */
size_t pro__os_cpu_quota(const char *root);

/* Room for the most CPUs that Linux can be built for; one cpu_set_t holds only 1,024. */
typedef struct os_cpu_mask {
    unsigned long words[1024 / sizeof(unsigned long)];
} os_cpu_mask;

typedef struct os_pin {
    os_cpu_mask before;
    os_cpu_mask share;
} os_pin;

/* Keeps the calling thread on its share, out of `shares`, of the CPUs that it may use now. Shares
 * overlap only if there are more of them than CPUs. Where that is refused, it stays unpinned.
 * `pin` must outlive the thread. */
void pro__os_pin(os_pin *pin, size_t share, size_t shares);

/* A new thread or process inherits its maker's CPUs, and would compete with a pinned loop for one
 * core. Between these two calls, a pinned thread has the CPUs that it had before. */
void pro__os_pin_suspend(void);
void pro__os_pin_resume(void);

/* Lets later sockets with `reuse_port` join a listener that was bound without it. Gives -ENOTSUP
 * where the system would not spread connections over them. */
int pro__os_share_port(pro_fd listener);

#endif
