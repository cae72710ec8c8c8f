/* Linked into proactor-serve, to play a slow disk. An executable file is in no cache, and whichever
 * thread reads it waits until it is no longer executable. */
#include "os/posix/posix.h"

#include <poll.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

__typeof__(pro__posix_transfer) __real_pro__posix_transfer, __wrap_pro__posix_transfer;

/* 0 for a file that is not cold. */
static long long cold_size(int fd) {
    struct stat file;
    return !fstat(fd, &file) && S_ISREG(file.st_mode) && file.st_mode & S_IXUSR ? file.st_size : 0;
}

static void wait_for_the_disk(int fd) {
    long long size = cold_size(fd);
    if (size)
        dprintf(STDERR_FILENO, "waiting for %lld bytes\n", size);
    while (cold_size(fd))
        poll(NULL, 0, 5);
}

int64_t __wrap_pro__posix_transfer(int fd, const struct iovec *pieces, int count, int64_t offset,
                                   unsigned flags) {
    if (!(flags & TRANSFER_NO_WAIT))
        wait_for_the_disk(fd);
    else if (cold_size(fd))
        return -EAGAIN;
    return __real_pro__posix_transfer(fd, pieces, count, offset, flags);
}

/* Stands in for the C library's. */
ssize_t sendfile(int out_fd, int in_fd, off_t *offset, size_t count) {
    wait_for_the_disk(in_fd);
    return syscall(SYS_sendfile, out_fd, in_fd, offset, count);
}
