#include "os/file.h"

int pro__os_start_writeback(const os_descriptor *file, uint64_t offset, uint64_t size) {
    (void)file, (void)offset, (void)size;
    return -EOPNOTSUPP;
}
