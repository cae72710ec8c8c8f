/* POSIX has no flags for a single read or write. */
#include "os/posix/posix.h"

int64_t pro__posix_transfer_with_flags(int fd, const struct iovec *pieces, int count,
                                       int64_t offset, unsigned flags) {
    (void)fd, (void)pieces, (void)count, (void)offset, (void)flags;
    return -EOPNOTSUPP;
}
