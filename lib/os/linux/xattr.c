/* Extended attributes. The system calls take a descriptor or a path, but no directory to start
 * from. */
#include "os/xattr.h"
#include "os/posix/posix.h"

#include <limits.h>
#include <stdio.h>
#include <sys/xattr.h>

typedef struct target {
    int fd; /* negative if it goes by `path` */
    bool opened;
    bool follows;
    char path[PATH_MAX];
} target;

/* Going through /proc takes no right to read the file. Without /proc, only what can be opened with
 * no side effect is in reach. */
static int find(os_place place, unsigned flags, target *file) {
    int base = posix_directory_fd(place.descriptor);
    flags &= PRO_OPEN_NO_FOLLOW;
    file->fd = place.path ? -1 : base;
    file->opened = false;
    file->follows = !flags;
    if (!place.path)
        return 0;
    if (!*place.path)
        return -ENOENT;
    int length = 0;
    if (base != AT_FDCWD && *place.path != '/')
        length = snprintf(file->path, sizeof file->path, "/proc/thread-self/fd/%d/", base);
    size_t room = sizeof file->path - (size_t)length;
    if ((!length || faccessat(AT_FDCWD, file->path, F_OK, 0) == 0) &&
        (size_t)snprintf(file->path + length, room, "%s", place.path) < room)
        return 0;

    pro_file_info info;
    int error = pro__os_stat(place.descriptor, place.path, flags, &info);
    if (error || (info.type != PRO_FILE_REGULAR && info.type != PRO_FILE_DIRECTORY))
        return error ? error : -ENOSYS;
    file->fd = pro__posix_open_place(place, PRO_OPEN_READ | flags, 0);
    file->opened = file->fd >= 0;
    return file->opened ? 0 : file->fd;
}

/* Takes what the system call returned, and gives its outcome. */
static int64_t finish(const target *file, int64_t returned) {
    int64_t outcome = posix_outcome(returned);
    if (file->opened)
        close(file->fd);
    return outcome == -ENOSYS ? -EOPNOTSUPP : outcome;
}

int64_t pro__os_get_xattr(os_place place, unsigned flags, const char *name, void *value,
                          size_t size) {
    target file;
    int error = find(place, flags, &file);
    if (error)
        return error;
    if (file.fd >= 0)
        return finish(&file, fgetxattr(file.fd, name, value, size));
    return finish(&file, (file.follows ? getxattr : lgetxattr)(file.path, name, value, size));
}

int64_t pro__os_list_xattrs(os_place place, unsigned flags, char *names, size_t size) {
    target file;
    int error = find(place, flags, &file);
    if (error)
        return error;
    if (file.fd >= 0)
        return finish(&file, flistxattr(file.fd, names, size));
    return finish(&file, (file.follows ? listxattr : llistxattr)(file.path, names, size));
}

int pro__os_set_xattr(os_place place, unsigned flags, const char *name, const void *value,
                      size_t size) {
    target file;
    int error = find(place, flags, &file);
    if (error)
        return error;
    int how = flags & PRO_XATTR_CREATE ? XATTR_CREATE : 0;
    if (file.fd >= 0)
        return (int)finish(&file, fsetxattr(file.fd, name, value, size, how));
    return (int)finish(&file,
                       (file.follows ? setxattr : lsetxattr)(file.path, name, value, size, how));
}

int pro__os_remove_xattr(os_place place, unsigned flags, const char *name) {
    target file;
    int error = find(place, flags, &file);
    if (error)
        return error;
    if (file.fd >= 0)
        return (int)finish(&file, fremovexattr(file.fd, name));
    return (int)finish(&file, (file.follows ? removexattr : lremovexattr)(file.path, name));
}
