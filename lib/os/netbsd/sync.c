/* fsync on NetBSD stops at the drive's cache. */
#include "os/posix/posix.h"

/* fsync_range takes only a descriptor that is open for writing, which a directory never is. */
int pro__posix_sync(int fd, bool data_only) {
    int outcome =
        posix_status(fsync_range(fd, (data_only ? FDATASYNC : FFILESYNC) | FDISKSYNC, 0, 0));
    return outcome == -EBADF ? posix_status(fsync(fd)) : outcome;
}
