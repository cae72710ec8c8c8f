/* Locks on a range that belong to the open file. The older kind belongs to the process, and is lost
 * when that closes any descriptor of the file, so it cannot stand in for them. */
#include "os/posix/posix.h"

#if defined F_OFD_SETLK && !defined PROACTOR_SYSTEM_POSIX
int pro__os_lock_range(const os_descriptor *file, uint64_t offset, uint64_t size, unsigned flags) {
    struct flock range = {.l_type = flags & PRO_LOCK_SHARED ? F_RDLCK : F_WRLCK,
                          .l_whence = SEEK_SET,
                          .l_start = (off_t)offset,
                          .l_len = (off_t)size};
    if (flags & RANGE_UNLOCK)
        range.l_type = F_UNLCK;
    if (fcntl((int)file->fd, flags & RANGE_TEST ? F_OFD_GETLK : F_OFD_SETLK, &range) == 0)
        return flags & RANGE_TEST && range.l_type != F_UNLCK ? -EBUSY : 0;
    if (errno == EAGAIN || errno == EACCES)
        return -EBUSY;
    return errno == EINVAL ? -EOPNOTSUPP : -errno; /* the range is valid, so it is the command */
}
#else
int pro__os_lock_range(const os_descriptor *file, uint64_t offset, uint64_t size, unsigned flags) {
    (void)file, (void)offset, (void)size, (void)flags;
    return -EOPNOTSUPP;
}
#endif
