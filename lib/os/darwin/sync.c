/* fsync on macOS stops at the drive's cache. */
#include "os/posix/posix.h"

/* Only a file system that lacks F_FULLFSYNC gets fsync. After any other failure, fsync could report
 * success for what was lost. */
int pro__posix_sync(int fd, bool data_only) {
    (void)data_only;
    int outcome = posix_status(fcntl(fd, F_FULLFSYNC));
    bool lacking = outcome == -ENOTSUP || outcome == -ENOTTY || outcome == -EINVAL;
    return lacking ? posix_status(fsync(fd)) : outcome;
}
