#include "os/file.h"

#include <unistd.h>

int64_t pro__os_copy_in_kernel(pro_fd from, int64_t from_offset, pro_fd to, int64_t to_offset,
                               size_t size) {
    return copy_file_range((int)from, &(off_t){from_offset}, (int)to, &(off_t){to_offset}, size, 0);
}
