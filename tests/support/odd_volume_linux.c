/* Linked into a program, to play a volume that misbehaves.
 *
 * A regular file with the sticky bit reports the seconds of its modification time as its size.
 * With VOLUME_REFUSES set to chmod, times or acl, changes of that kind fail. With acl-support, the
 * volume cannot hold access control lists.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#define STANDS_IN __attribute__((visibility("default")))

static bool refuses(const char *change, int error) {
    const char *refused = getenv("VOLUME_REFUSES");
    errno = error;
    return refused && strcmp(refused, change) == 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

STANDS_IN int fstat(int fd, struct stat *status) {
    int outcome = fstatat(fd, "", status, AT_EMPTY_PATH);
    if (!outcome && S_ISREG(status->st_mode) && status->st_mode & S_ISVTX)
        status->st_size = (off_t)status->st_mtim.tv_sec;
    return outcome;
}

STANDS_IN int fchmod(int fd, mode_t mode) {
    return refuses("chmod", EPERM) ? -1 : (int)syscall(SYS_fchmod, fd, mode);
}

STANDS_IN int futimens(int fd, const struct timespec times[2]) {
    return refuses("times", EPERM) ? -1 : (int)syscall(SYS_utimensat, fd, NULL, times, 0);
}

STANDS_IN int fsetxattr(int fd, const char *name, const void *value, size_t size, int flags) {
    return refuses("acl", EPERM) || refuses("acl-support", EOPNOTSUPP)
               ? -1
               : (int)syscall(SYS_fsetxattr, fd, name, value, size, flags);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
