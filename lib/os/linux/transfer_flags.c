/* Reads and writes that can be told not to wait, or not to raise SIGPIPE. */
#include "os/linux/linux.h"

#include <sys/syscall.h>

/* musl has no preadv2 before 1.2.5. An offset of -1, which CALL_NO_OFFSET is, means the
 * descriptor's own position. The kernel takes it in two halves, of which a 64-bit one needs only
 * the first. */
int64_t pro__posix_transfer_with_flags(int fd, const struct iovec *pieces, int count,
                                       int64_t offset, unsigned flags) {
    long native = (flags & TRANSFER_NO_WAIT ? LINUX_RWF_NOWAIT : 0) |
                  (flags & TRANSFER_NO_SIGNAL ? LINUX_RWF_NOSIGNAL : 0);
    int64_t outcome =
        posix_outcome(syscall(flags & TRANSFER_WRITES ? SYS_pwritev2 : SYS_preadv2, (long)fd,
                              pieces, (long)count, (long)offset, (long)(offset >> 32), native));
    return outcome == -ENOSYS ? -EOPNOTSUPP : outcome; /* qemu-user lacks both calls */
}
