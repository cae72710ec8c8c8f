/* An open file's size, holes and lock. */
#include "os/posix/posix.h"

#include <sys/file.h>
#include <unistd.h>

int pro__os_truncate(const os_descriptor *file, uint64_t size) {
    return posix_status(ftruncate((int)file->fd, (off_t)size));
}

static int seek_data(int fd, uint64_t offset, os_extent *data) {
    *data = (os_extent){0};
    off_t start = lseek(fd, (off_t)offset, SEEK_DATA);
    off_t end = start < 0 ? start : lseek(fd, start, SEEK_HOLE);
    if (end < 0 && errno != EINVAL)
        return errno == ENXIO ? 0 : -errno;
    /* It knows nothing of holes. Some files say so by ignoring the seek, and those in /proc cannot
     * seek to their end either. */
    if (end <= start) {
        struct stat status;
        if (fstat(fd, &status) < 0)
            return -errno;
        start = (off_t)offset;
        end = S_ISREG(status.st_mode) ? status.st_size : lseek(fd, 0, SEEK_END);
        if (end < 0)
            return -errno;
    }
    if (end > start)
        *data = (os_extent){(uint64_t)start, (uint64_t)(end - start)};
    return 0;
}

int pro__os_find_data(const os_descriptor *file, uint64_t offset, os_extent *data) {
    int fd = (int)file->fd;
    off_t position = lseek(fd, 0, SEEK_CUR);
    if (position < 0)
        return -errno;
    int error = seek_data(fd, offset, data);
    return lseek(fd, position, SEEK_SET) < 0 ? -errno : error;
}

/* Unlike a lock of fcntl, this one is not lost when the process closes the file somewhere else. */
int pro__os_try_lock(const os_descriptor *file, bool shared) {
    int outcome = posix_status(flock((int)file->fd, (shared ? LOCK_SH : LOCK_EX) | LOCK_NB));
    return outcome == -EWOULDBLOCK ? -EBUSY : outcome;
}

int pro__os_unlock_file(const os_descriptor *file) {
    return posix_status(flock((int)file->fd, LOCK_UN));
}
