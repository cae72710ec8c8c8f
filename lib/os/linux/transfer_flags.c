/* Reads and writes with flags of their own. */
#include "os/linux/linux.h"

#include <sys/syscall.h>

/* musl has no preadv2 before 1.2.5. An offset of -1, which CALL_NO_OFFSET is, means the
 * descriptor's own position. The kernel takes it in two halves, of which a 64-bit one needs only
 * the first. */
int64_t pro__posix_transfer_with_flags(int fd, const struct iovec *pieces, int count,
                                       int64_t offset, unsigned flags) {
    long native = linux_rw_flags(flags);
    int64_t outcome =
        posix_outcome(syscall(flags & TRANSFER_WRITES ? SYS_pwritev2 : SYS_preadv2, (long)fd,
                              pieces, (long)count, (long)offset, (long)(offset >> 32), native));
    return outcome == -ENOSYS ? -EOPNOTSUPP : outcome; /* qemu-user lacks both calls */
}
