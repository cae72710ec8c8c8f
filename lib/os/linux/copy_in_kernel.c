#include "os/posix/posix.h"

int64_t pro__posix_copy_in_kernel(int from, int64_t from_offset, int to, int64_t to_offset,
                                  size_t size) {
    return copy_file_range(from, &(off_t){from_offset}, to, &(off_t){to_offset}, size, 0);
}
