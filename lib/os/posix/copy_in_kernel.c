/* Without a better way, a copy goes through memory. */
#include "os/file.h"

int64_t pro__os_copy_in_kernel(pro_fd from, int64_t from_offset, pro_fd to, int64_t to_offset,
                               size_t size) {
    (void)from, (void)from_offset, (void)to, (void)to_offset, (void)size;
    return 0;
}
