/* Watching a child through a pidfd: Linux 5.3 and later, unless a seccomp profile says no. */
#include "os/child.h"
#include "os/posix/posix.h"

#include <sys/syscall.h>
#include <unistd.h>

/* A pidfd is always close-on-exec. */
int pro__os_child_watch(int64_t id, os_descriptor *watch) {
    int fd = posix_new_fd(syscall(SYS_pidfd_open, (pid_t)id, 0));
    if (fd < 0)
        return fd;
    *watch = (os_descriptor){.fd = fd, .traits = TRAIT_OWNED, .type = PRO_HANDLE_OTHER};
    return 0;
}
