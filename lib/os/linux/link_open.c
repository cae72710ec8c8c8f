/* Giving an open file a name. */
#include "os/posix/posix.h"

#include <stdio.h>

/* Before Linux 6.10, AT_EMPTY_PATH takes a capability, and gives ENOENT without it. */
int pro__os_link_open(const os_descriptor *file, os_place to) {
    int fd = (int)file->fd;
    int directory = posix_directory_fd(to.descriptor);
    int error = posix_status(linkat(fd, "", directory, to.path, AT_EMPTY_PATH));
    if (error != -ENOENT)
        return error;
    char path[sizeof "/proc/thread-self/fd/-2147483648"];
    snprintf(path, sizeof path, "/proc/thread-self/fd/%d", fd);
    if (faccessat(AT_FDCWD, "/proc/thread-self/fd", F_OK, 0) < 0)
        return -EOPNOTSUPP;
    return posix_status(linkat(AT_FDCWD, path, directory, to.path, AT_SYMLINK_FOLLOW));
}
