/* Opening and describing files. */
#include "os/posix/posix.h"

/* O_NONBLOCK keeps a named pipe or a modem line from holding a thread that nothing can cancel. */
int pro__posix_open_flags(unsigned flags) {
    int native = O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    if (flags & (PRO_OPEN_WRITE | PRO_OPEN_APPEND))
        native |= flags & PRO_OPEN_READ ? O_RDWR : O_WRONLY;
    return native | (flags & PRO_OPEN_CREATE ? O_CREAT : 0) |
           (flags & PRO_OPEN_EXCLUSIVE ? O_CREAT | O_EXCL : 0) |
           (flags & PRO_OPEN_TRUNCATE ? O_TRUNC : 0) | (flags & PRO_OPEN_APPEND ? O_APPEND : 0) |
           (flags & PRO_OPEN_DIRECTORY ? O_DIRECTORY : 0) |
           (flags & PRO_OPEN_NO_FOLLOW ? O_NOFOLLOW : 0) |
           (flags & PRO_OPEN_DIRECT ? O_DIRECT : 0) | (flags & PRO_OPEN_DATA_SYNC ? O_DSYNC : 0);
}

int pro__posix_open_place(os_place place, unsigned flags, unsigned permissions) {
    os_open open = {.path = place.path, .flags = flags, .permissions = permissions};
    return (int)pro__posix_open(&(os_call){.descriptor = place.descriptor, .data = &open}, true);
}

pro_file_type pro__posix_file_type(mode_t mode) {
    switch (mode & S_IFMT) {
    case S_IFREG:
        return PRO_FILE_REGULAR;
    case S_IFDIR:
        return PRO_FILE_DIRECTORY;
    case S_IFLNK:
        return PRO_FILE_SYMLINK;
    case S_IFIFO:
        return PRO_FILE_PIPE;
    case S_IFSOCK:
        return PRO_FILE_SOCKET;
    case S_IFCHR:
        return PRO_FILE_CHARACTER_DEVICE;
    case S_IFBLK:
        return PRO_FILE_BLOCK_DEVICE;
    default:
        return PRO_FILE_UNKNOWN;
    }
}

static pro_file_info file_info(const struct stat *status) {
    return (pro_file_info){.type = pro__posix_file_type(status->st_mode),
                           .permissions = status->st_mode & 07777,
                           .owner = status->st_uid,
                           .group = status->st_gid,
                           .size = (uint64_t)status->st_size,
                           .allocated_size = (uint64_t)status->st_blocks * 512,
                           .device = status->st_dev,
                           .inode = status->st_ino,
                           .links = status->st_nlink,
                           .represented_device = status->st_rdev,
                           .accessed = {status->st_atim.tv_sec, status->st_atim.tv_nsec},
                           .modified = {status->st_mtim.tv_sec, status->st_mtim.tv_nsec},
                           .changed = {status->st_ctim.tv_sec, status->st_ctim.tv_nsec}};
}

int pro__os_opened(os_descriptor *file, pro_fd fd, unsigned open_flags, pro_file_info *info) {
    fd = (pro_fd)pro__os_above_stdio(fd); /* io_uring may have opened it */
    if (fd < 0)
        return (int)fd;
    *file = (os_descriptor){.fd = fd, .traits = TRAIT_OWNED};
    struct stat status;
    int flags = pro__posix_open_flags(open_flags);
    /* The open has just fetched the inode, so this is quick. */
    int error = posix_status(fstat((int)fd, &status));
    if (!error)
        pro__posix_classify(file, &status, flags);
    if (!error && open_flags & PRO_OPEN_DIRECT)
        error = pro__posix_make_direct(file, status.st_mode);
    if (error) {
        close((int)fd);
        return error;
    }
    if (file->type == PRO_HANDLE_FILE) /* or io_uring may answer a cache miss with EAGAIN */
        fcntl((int)fd, F_SETFL, flags & ~O_NONBLOCK);
    else
        file->traits |= TRAIT_NONBLOCKING | (S_ISFIFO(status.st_mode) ? TRAIT_NAMED_PIPE : 0);
    if (info)
        *info = file_info(&status);
    return 0;
}

int pro__os_stat(const os_descriptor *directory, const char *path, unsigned flags,
                 pro_file_info *info) {
    struct stat status;
    int fd = posix_directory_fd(directory);
    int follow = flags & PRO_OPEN_NO_FOLLOW ? AT_SYMLINK_NOFOLLOW : 0;
    if ((path ? fstatat(fd, path, &status, follow) : fstat(fd, &status)) < 0)
        return -errno;
    *info = file_info(&status);
    return 0;
}
