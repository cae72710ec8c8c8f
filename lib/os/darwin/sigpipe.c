/* macOS and NetBSD send SIGPIPE to the whole process, so no thread's mask can hold it back. A flag
 * on the descriptor can, and it is set only for the length of the write. */
#include "os/posix/posix.h"

sigpipe_guard pro__posix_sigpipe_block(int fd) {
    sigpipe_guard guard = {.fd = fd, .was_blocked = fcntl(fd, F_GETNOSIGPIPE) > 0};
    if (!guard.was_blocked)
        fcntl(fd, F_SETNOSIGPIPE, 1);
    return guard;
}

void pro__posix_sigpipe_unblock(sigpipe_guard guard, bool may_have_raised) {
    (void)may_have_raised;
    if (!guard.was_blocked)
        fcntl(guard.fd, F_SETNOSIGPIPE, 0);
}
