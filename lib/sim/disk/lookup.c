/* From a path to an inode, with the errors of Linux. */
#include "sim/disk/file.h"

enum {
    SYMLINKS_MAX = 40
};

typedef struct walk {
    disk *disk;
    const inode *boundary; /* with PRO_OPEN_BENEATH */
    unsigned symlinks;
} walk;

static int step_into(const walk *self, location *where) {
    inode *directory = where->directory;
    if (directory->type != PRO_FILE_DIRECTORY)
        return -ENOTDIR;
    bool goes_up = strcmp(where->name, "..") == 0;
    if (goes_up && directory == self->boundary)
        return -EXDEV;
    where->is_entry = !goes_up && strcmp(where->name, ".") != 0;
    if (!directory->names && (goes_up || where->is_entry))
        return -ENOENT;
    where->found = where->is_entry ? entry_of(directory, where->name)
                   : goes_up       ? directory->parent
                                   : directory;
    return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each symlink */
static int follow(walk *self, inode *start, const char *path, unsigned flags, location *where) {
    if (*path == '/' && self->boundary)
        return -EXDEV;
    *where = (location){.found = *path == '/' ? self->disk->root : start};
    where->directory = where->found;
    for (size_t size; *(path += strspn(path, "/")); path += size) {
        size = strcspn(path, "/");
        if (!where->found)
            return -ENOENT;
        if (size > NAME_BYTES_MAX)
            return -ENAMETOOLONG;
        where->directory = where->found;
        memcpy(where->name, path, size);
        where->name[size] = '\0';
        where->wants_directory = false;
        int error = step_into(self, where);
        bool is_last = !path[size + strspn(path + size, "/")];
        if (!error && is_last && path[size] && flags & PRO_OPEN_CREATE)
            return -EISDIR;
        if (!error && where->found && where->found->type == PRO_FILE_SYMLINK &&
            !(is_last && flags & PRO_OPEN_NO_FOLLOW))
            error = ++self->symlinks > SYMLINKS_MAX
                        ? -ELOOP
                        : follow(self, where->directory, where->found->target, is_last ? flags : 0,
                                 where);
        if (error)
            return error;
        where->wants_directory |= path[size] == '/';
    }
    return 0;
}

int pro__sim_locate(disk *self, os_place place, unsigned flags, location *where) {
    if (!*place.path)
        return -ENOENT;
    if (strlen(place.path) > PATH_BYTES_MAX)
        return -ENAMETOOLONG;
    inode *start = self->root;
    if (place.descriptor && *place.path != '/') {
        const open_file *directory = pro__sim_file_at(self, place.descriptor);
        if (!directory)
            return -ENOTDIR;
        start = directory->inode;
    }
    walk state = {self, flags & PRO_OPEN_BENEATH ? start : NULL, 0};
    return follow(&state, start, place.path, flags, where);
}

int pro__sim_find(disk *self, os_place place, unsigned flags, inode **found) {
    if (!place.path) {
        const open_file *file = pro__sim_file_at(self, place.descriptor);
        *found = file ? file->inode : NULL;
        return file ? 0 : -EINVAL;
    }
    location where;
    int error = pro__sim_locate(self, place, flags_for_path(place.path, flags), &where);
    if (error)
        return error;
    *found = where.found;
    return !where.found                                                       ? -ENOENT
           : where.wants_directory && where.found->type != PRO_FILE_DIRECTORY ? -ENOTDIR
                                                                              : 0;
}

int64_t pro__sim_disk_find_socket(disk *self, const char *path) {
    inode *found;
    int error = pro__sim_find(self, (os_place){NULL, path}, 0, &found);
    return error ? error : found->type == PRO_FILE_SOCKET ? (int64_t)found->number : -ECONNREFUSED;
}
