/* Copying between a disk and a real folder. Hard links become separate files. */
#include "sim/disk/inode.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEPTH_MAX = 256
};

static int errno_unless(bool succeeded) {
    return succeeded ? 0 : -errno;
}

/* Loading */

static int load_bytes(inode *file, int fd) {
    char bytes[BLOCK_BYTES];
    for (ssize_t size; (size = read(fd, bytes, sizeof bytes));) {
        if (size < 0 || !pro__sim_disk_spare_blocks(file->disk))
            return size < 0 ? -errno : -ENOSPC;
        pro__sim_inode_change(file, (change){.kind = CHANGE_WRITE,
                                             .offset = file->cached.content.size,
                                             .size = (uint64_t)size,
                                             .data = bytes,
                                             .is_durable = true});
    }
    return 0;
}

static int load_target(inode *link, int folder, const char *name) {
    char target[PATH_BYTES_MAX + 1] = "";
    int error = errno_unless(readlinkat(folder, name, target, PATH_BYTES_MAX) >= 0);
    link->target = pro__sim_copy_text(target);
    return error;
}

/* NOLINTBEGIN(misc-no-recursion): up to DEPTH_MAX */
static int load_directory(inode *directory, int folder, unsigned depth);

static int load_entry(inode *directory, int folder, const char *name, unsigned depth) {
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW))
        return -errno;
    pro_file_type type = S_ISDIR(status.st_mode)   ? PRO_FILE_DIRECTORY
                         : S_ISLNK(status.st_mode) ? PRO_FILE_SYMLINK
                                                   : PRO_FILE_REGULAR;
    if (type == PRO_FILE_REGULAR && !S_ISREG(status.st_mode))
        return -EOPNOTSUPP;
    location where = {.directory = directory, .found = entry_of(directory, name)};
    if (snprintf(where.name, sizeof where.name, "%s", name) > NAME_BYTES_MAX)
        return -ENAMETOOLONG;
    bool merges =
        where.found && where.found->type == PRO_FILE_DIRECTORY && type == PRO_FILE_DIRECTORY;
    int error = merges ? 0 : pro__sim_create_at(&where, type, 0);
    if (error || type == PRO_FILE_SYMLINK)
        return error ? error : load_target(where.found, folder, name);
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0)
        return -errno;
    where.found->cached.attributes.permissions = status.st_mode & PERMISSIONS_MAX;
    error = type == PRO_FILE_DIRECTORY ? load_directory(where.found, fd, depth + 1)
                                       : load_bytes(where.found, fd);
    close(fd);
    pro__sim_inode_sync(where.found, UINT64_MAX, true);
    return error;
}

typedef ARRAY(char *) name_list;

static int compare_names(const void *first, const void *second) {
    return strcmp(*(char *const *)first, *(char *const *)second);
}

static int read_names(int folder, name_list *names) {
    int copy = fcntl(folder, F_DUPFD_CLOEXEC, 0);
    DIR *stream = copy < 0 ? NULL : fdopendir(copy);
    int error = errno_unless(stream);
    if (!stream && copy >= 0)
        close(copy);
    if (!stream)
        return error;
    for (const struct dirent *each; (errno = 0, each = readdir(stream));)
        if (strcmp(each->d_name, ".") != 0 && strcmp(each->d_name, "..") != 0)
            ARRAY_PUSH(*names, pro__sim_copy_text(each->d_name));
    error = -errno;
    closedir(stream);
    return error;
}

/* In the order of the names, so that the inodes get the same numbers on every machine. */
static int load_directory(inode *directory, int folder, unsigned depth) {
    name_list names = {0};
    int error = depth > DEPTH_MAX ? -ENAMETOOLONG : read_names(folder, &names);
    if (names.count)
        qsort((void *)names.items, names.count, sizeof *names.items, compare_names);
    for (size_t i = 0; i < names.count; i++) {
        error = error ? error : load_entry(directory, folder, names.items[i], depth);
        free(names.items[i]);
    }
    free((void *)names.items);
    return error;
}

/* Saving */

static int save_bytes(const content *source, int fd) {
    for (size_t i = 0; i < source->blocks.count; i++) {
        const block *each = &source->blocks.items[i];
        errno = ENOSPC; /* what a short write means */
        if (each->bytes &&
            pwrite(fd, each->bytes, BLOCK_BYTES, (off_t)(each->index * BLOCK_BYTES)) != BLOCK_BYTES)
            return -errno;
    }
    return errno_unless(ftruncate(fd, (off_t)source->size) == 0);
}

static int save_directory(const inode *directory, int folder, unsigned depth);

static int save_entry(const inode *saved, int folder, const char *name, unsigned depth) {
    mode_t mode = saved->cached.attributes.permissions & 0777;
    bool is_directory = saved->type == PRO_FILE_DIRECTORY;
    if (saved->type == PRO_FILE_SYMLINK)
        return errno_unless(symlinkat(saved->target, folder, name) == 0);
    if (!is_directory && saved->type != PRO_FILE_REGULAR)
        return 0;
    if (is_directory && mkdirat(folder, name, mode | S_IRWXU) && errno != EEXIST)
        return -errno;
    int fd = openat(folder, name,
                    O_CLOEXEC | O_NOFOLLOW |
                        (is_directory ? O_RDONLY | O_DIRECTORY : O_WRONLY | O_CREAT | O_EXCL),
                    mode);
    if (fd < 0)
        return -errno;
    int error = is_directory ? save_directory(saved, fd, depth + 1)
                             : save_bytes(&saved->cached.content, fd);
    return close(fd) && !error ? -errno : error;
}

static int save_directory(const inode *directory, int folder, unsigned depth) {
    const name_table *entries = &directory->cached.entries;
    int error = depth > DEPTH_MAX ? -ENAMETOOLONG : 0;
    for (size_t i = 0; i < entries->count && !error; i++)
        error = save_entry(entries->items[i].value, folder, entries->items[i].name, depth);
    return error;
}
/* NOLINTEND(misc-no-recursion) */

static int copy(pro_sim_host *host, const char *folder, bool saves) {
    if (!host || !folder)
        return PRO_EINVAL;
    bool exists = !saves || mkdir(folder, 0777) == 0 || errno == EEXIST;
    int fd = exists ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0)
        return pro_error_from_native(errno);
    inode *root = host->disk->root;
    int error = saves ? save_directory(root, fd, 0) : load_directory(root, fd, 0);
    close(fd);
    if (!saves)
        pro__sim_inode_sync(root, UINT64_MAX, true);
    return pro_error_from_native(-error);
}

int pro_sim_load_disk(pro_sim_host *host, const char *folder) {
    return copy(host, folder, false);
}

int pro_sim_save_disk(pro_sim_host *host, const char *folder) {
    return copy(host, folder, true);
}
