#include "os/posix/posix.h"

/* F_PREALLOCATE adds blocks only after the last that the file has, so holes stay holes. */
static int reserve(int fd, off_t end, bool extend) {
    struct stat status;
    if (fstat(fd, &status) < 0)
        return -errno;
    if (end <= status.st_size)
        return 0;
    fstore_t wanted = {.fst_flags = F_ALLOCATEALL | F_ALLOCATEPERSIST,
                       .fst_posmode = F_PEOFPOSMODE,
                       .fst_length = end - status.st_size};
    if (fcntl(fd, F_PREALLOCATE, &wanted) < 0)
        return -errno;
    return extend ? posix_status(ftruncate(fd, end)) : 0;
}

/* EINVAL is for a range that is not whole blocks. */
static int punch(int fd, off_t offset, off_t size) {
    fpunchhole_t hole = {.fp_offset = offset, .fp_length = size};
    int outcome = posix_status(fcntl(fd, F_PUNCHHOLE, &hole));
    return outcome == -EINVAL || outcome == -ENOTTY ? -EOPNOTSUPP : outcome;
}

int pro__os_change_space(const os_descriptor *file, uint64_t offset, uint64_t size,
                         os_space_change change) {
    if (change == SPACE_PUNCH)
        return punch((int)file->fd, (off_t)offset, (off_t)size);
    return reserve((int)file->fd, (off_t)(offset + size), change == SPACE_EXTEND);
}
