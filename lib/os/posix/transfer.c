/* Plain reads and writes. */
#include "os/posix/posix.h"

int64_t pro__posix_transfer(int fd, const struct iovec *pieces, int count, int64_t offset,
                            unsigned flags) {
    if (flags & ~(unsigned)TRANSFER_WRITES)
        return pro__posix_transfer_with_flags(fd, pieces, count, offset, flags);
    if (offset == CALL_NO_OFFSET)
        return posix_outcome((flags & TRANSFER_WRITES ? writev : readv)(fd, pieces, count));
    return posix_outcome((flags & TRANSFER_WRITES ? pwritev : preadv)(fd, pieces, count, offset));
}
