/* POSIX copies only through memory. */
#include "os/posix/posix.h"

int64_t pro__posix_copy_in_kernel(int from, int64_t from_offset, int to, int64_t to_offset,
                                  size_t size) {
    (void)from, (void)from_offset, (void)to, (void)to_offset, (void)size;
    return 0;
}
