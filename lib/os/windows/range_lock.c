#include "os/file.h"

/* A lock of LockFileEx also keeps out reads and writes, and can be neither converted nor split. */
int pro__os_lock_range(const os_descriptor *file, uint64_t offset, uint64_t size, unsigned flags) {
    (void)file, (void)offset, (void)size, (void)flags;
    return -EOPNOTSUPP;
}
