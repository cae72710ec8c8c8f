#include "os/posix/posix.h"

int pro__os_change_space(const os_descriptor *file, uint64_t offset, uint64_t size,
                         os_space_change change) {
    if (change != SPACE_EXTEND)
        return -EOPNOTSUPP;
    int error = posix_fallocate((int)file->fd, (off_t)offset, (off_t)size);
    return error == EINVAL ? -EOPNOTSUPP : -error; /* the range is valid, so it is ZFS's refusal */
}
