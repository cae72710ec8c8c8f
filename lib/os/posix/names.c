/* Making, moving and removing names. */
#include "os/posix/posix.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static int directory_of(os_place place) {
    return posix_directory_fd(place.descriptor);
}

int pro__os_make_directory(os_place place, unsigned permissions) {
    return posix_status(mkdirat(directory_of(place), place.path, permissions));
}

static mode_t special_format(pro_file_type type) {
    switch (type) {
    case PRO_FILE_PIPE:
        return S_IFIFO;
    case PRO_FILE_SOCKET:
        return S_IFSOCK;
    case PRO_FILE_CHARACTER_DEVICE:
        return S_IFCHR;
    case PRO_FILE_BLOCK_DEVICE:
        return S_IFBLK;
    default:
        return 0;
    }
}

int pro__os_make_special(os_place place, pro_file_type type, unsigned permissions,
                         uint64_t device) {
    mode_t format = special_format(type);
    if (!format)
        return -EINVAL;
    return posix_status(mknodat(directory_of(place), place.path, format | permissions, device));
}

int pro__os_unlink(os_place place) {
    return posix_status(unlinkat(directory_of(place), place.path, 0));
}

int pro__os_remove_directory(os_place place) {
    int outcome = posix_status(unlinkat(directory_of(place), place.path, AT_REMOVEDIR));
    return outcome == -EEXIST ? -ENOTEMPTY : outcome; /* POSIX allows both */
}

int pro__os_rename(os_place from, os_place to, unsigned flags) {
    if (flags)
        return pro__posix_rename_with_flags(from, to, flags);
    return posix_status(renameat(directory_of(from), from.path, directory_of(to), to.path));
}

int pro__os_link(os_place from, os_place to) {
    return posix_status(linkat(directory_of(from), from.path, directory_of(to), to.path, 0));
}

int pro__os_symlink(const char *target, os_place place) {
    return posix_status(symlinkat(target, directory_of(place), place.path));
}

int64_t pro__os_read_link(os_place place, char *target, size_t size) {
    return posix_outcome(
        readlinkat(directory_of(place), place.path, target, size < INT_MAX ? size : INT_MAX));
}

int pro__os_sync_directory(os_place place) {
    int fd = pro__posix_open_place(place, PRO_OPEN_DIRECTORY, 0);
    if (fd < 0)
        return fd;
    int outcome = pro__posix_sync(fd, false);
    close(fd);
    return outcome;
}
