/* Making, moving and removing names. */
#include "sim/disk/inode.h"

static bool is_directory(const inode *self) {
    return self->type == PRO_FILE_DIRECTORY;
}

/* `second` may have no name. */
static void set_entries(inode *directory, entry_change first, entry_change second) {
    inode *before[] = {entry_of(directory, first.name),
                       second.name ? entry_of(directory, second.name) : NULL};
    inode *after[] = {first.target, second.target};
    pro__sim_inode_change(directory, (change){.kind = CHANGE_ENTRIES, .entries = {first, second}});
    for (size_t i = 0; i < 2; i++) {
        if (!after[i])
            continue;
        after[i]->names++;
        after[i]->parent = directory;
        after[i]->is_stored_unnamed |= after[i]->may_be_linked;
        after[i]->may_be_linked = false;
        directory->subdirectories += is_directory(after[i]);
        pro__sim_inode_touch(after[i], false);
    }
    for (size_t i = 0; i < 2; i++) {
        if (!before[i])
            continue;
        before[i]->names--;
        directory->subdirectories -= is_directory(before[i]);
        pro__sim_inode_touch(before[i], false);
    }
}

static void set_entry(const location *where, inode *target) {
    set_entries(where->directory, (entry_change){where->name, target}, (entry_change){0});
}

static int check_free(const location *where, pro_file_type type) {
    if (where->found)
        return -EEXIST;
    if (where->wants_directory && type != PRO_FILE_DIRECTORY)
        return -ENOENT;
    return where->directory->disk->host->disk_fillers ? -ENOSPC : 0;
}

int pro__sim_create_at(location *where, pro_file_type type, unsigned permissions) {
    int error = check_free(where, type);
    if (error)
        return error;
    where->found = pro__sim_inode_create(where->directory->disk, type, permissions);
    set_entry(where, where->found);
    return 0;
}

int pro__sim_make(disk *self, os_place place, pro_file_type type, unsigned permissions,
                  inode **made) {
    location where;
    int error = pro__sim_locate(self, place, PRO_OPEN_NO_FOLLOW, &where);
    if (!error)
        error = pro__sim_create_at(&where, type, permissions);
    if (!error && made)
        *made = where.found;
    return error;
}

int pro__sim_make_symlink(disk *self, const char *target, os_place place) {
    if (!*target || strlen(target) > PATH_BYTES_MAX)
        return *target ? -ENAMETOOLONG : -ENOENT;
    inode *made;
    int error = pro__sim_make(self, place, PRO_FILE_SYMLINK, 0, &made);
    if (!error)
        made->target = pro__sim_copy_text(target);
    return error;
}

int64_t pro__sim_disk_make_socket(disk *self, const char *path) {
    inode *made;
    int error = pro__sim_make(self, (os_place){NULL, path}, PRO_FILE_SOCKET, 0777, &made);
    return !error ? (int64_t)made->number : error == -EEXIST ? -EADDRINUSE : error;
}

static int check_removable(const location *where, bool as_directory) {
    if (!where->found)
        return -ENOENT;
    if (!is_directory(where->found))
        return as_directory || where->wants_directory ? -ENOTDIR : 0;
    if (!as_directory)
        return -EISDIR;
    if (!where->is_entry)
        return !*where->name ? -EBUSY : where->name[1] ? -ENOTEMPTY : -EINVAL;
    return where->found->cached.entries.count ? -ENOTEMPTY : 0;
}

int pro__sim_remove(disk *self, os_place place, bool as_directory) {
    location where;
    int error = pro__sim_locate(self, place, PRO_OPEN_NO_FOLLOW, &where);
    if (!error)
        error = check_removable(&where, as_directory);
    if (error)
        return error;
    set_entry(&where, NULL);
    pro__sim_inode_drop_if_unused(where.found);
    return 0;
}

int pro__sim_link(inode *linked, os_place to) {
    location where;
    int error = pro__sim_locate(linked->disk, to, PRO_OPEN_NO_FOLLOW, &where);
    if (!error)
        error = check_free(&where, PRO_FILE_REGULAR);
    if (!error && is_directory(linked))
        error = -EPERM;
    if (!error && !linked->names && !linked->may_be_linked)
        error = -ENOENT;
    if (!error)
        set_entry(&where, linked);
    return error;
}

static bool contains(const inode *outer, const inode *directory) {
    while (directory != outer && directory != directory->parent)
        directory = directory->parent;
    return directory == outer;
}

static int check_rename(const location *from, const location *to, unsigned flags) {
    bool exchanges = flags & PRO_RENAME_EXCHANGE;
    if (!from->is_entry || !to->is_entry)
        return from->is_entry && flags & PRO_RENAME_NO_REPLACE ? -EEXIST : -EBUSY;
    if (!from->found || (exchanges && !to->found))
        return -ENOENT;
    if (to->found && flags & PRO_RENAME_NO_REPLACE)
        return -EEXIST;
    const inode *arriving = exchanges ? to->found : from->found;
    if ((from->wants_directory && !is_directory(from->found)) ||
        (to->wants_directory && !is_directory(arriving)))
        return -ENOTDIR;
    if (contains(from->found, to->directory))
        return -EINVAL;
    if (to->found && contains(to->found, from->directory))
        return exchanges ? -EINVAL : -ENOTEMPTY;
    return exchanges || !to->found || to->found == from->found
               ? 0
               : check_removable(to, is_directory(from->found));
}

int pro__sim_rename(disk *self, os_place from_place, os_place to_place, unsigned flags) {
    location from;
    location to;
    int error = pro__sim_locate(self, from_place, PRO_OPEN_NO_FOLLOW, &from);
    if (!error)
        error = pro__sim_locate(self, to_place, PRO_OPEN_NO_FOLLOW, &to);
    if (!error)
        error = check_rename(&from, &to, flags);
    if (error || from.found == to.found)
        return error;
    inode *left_behind = flags & PRO_RENAME_EXCHANGE ? to.found : NULL;
    if (from.directory == to.directory) {
        set_entries(to.directory, (entry_change){to.name, from.found},
                    (entry_change){from.name, left_behind});
    } else { /* each half is durable only with its own directory */
        set_entry(&to, from.found);
        set_entry(&from, left_behind);
    }
    if (to.found)
        pro__sim_inode_drop_if_unused(to.found);
    return 0;
}
