/* Opening, listing and closing. */
#include "sim/disk/file.h"

enum {
    DIRECT_SHIFT = 12 /* the strictest alignment that real disks ask for */
};

static int64_t attempt(object *self, const os_call *call) {
    return pro__sim_file_transfer((open_file *)self, call);
}

static void close_file(object *base) {
    open_file *self = (open_file *)base;
    list_remove(&self->inode->openers, &self->link);
    pro__sim_inode_drop_if_unused(self->inode);
    for (size_t i = 0; i < self->unlisted.count; i++)
        free(self->unlisted.items[i]);
    free(self->unlisted.items);
    free(self->ranges.items);
    free(self);
}

static const object_class file_class = {attempt, NULL, close_file};

open_file *pro__sim_file_at(const disk *self, const os_descriptor *descriptor) {
    object *found = descriptor ? pro__sim_object_at(self->host->process, descriptor->fd) : NULL;
    return found && found->kind == &file_class ? (open_file *)found : NULL;
}

static os_descriptor describe(const inode *opened, unsigned flags) {
    bool is_direct = flags & PRO_OPEN_DIRECT;
    return (os_descriptor){
        .type = opened->type == PRO_FILE_DIRECTORY ? PRO_HANDLE_DIRECTORY : PRO_HANDLE_FILE,
        .traits = TRAIT_UNPOLLABLE | (flags & PRO_OPEN_WRITE ? TRAIT_SLOW_CLOSE : 0),
        .device = os_device_tag(disk_device(opened->disk)),
        .memory_shift = is_direct ? DIRECT_SHIFT : 0,
        .offset_shift = is_direct ? DIRECT_SHIFT : 0,
        .syncs_writes = flags & PRO_OPEN_DATA_SYNC,
        .appends = flags & PRO_OPEN_APPEND};
}

static int check_existing(const location *where, unsigned flags) {
    pro_file_type type = where->found->type;
    if (flags & PRO_OPEN_EXCLUSIVE)
        return -EEXIST;
    if (type != PRO_FILE_DIRECTORY &&
        (where->wants_directory || flags & (PRO_OPEN_DIRECTORY | PRO_OPEN_UNNAMED)))
        return -ENOTDIR;
    if (type == PRO_FILE_DIRECTORY && flags & PRO_OPEN_UNNAMED)
        return where->found->disk->host->disk_fillers ? -ENOSPC : 0;
    if (type == PRO_FILE_DIRECTORY)
        return flags & (PRO_OPEN_WRITE | PRO_OPEN_CREATE) ? -EISDIR
               : flags & PRO_OPEN_DIRECT                  ? -EOPNOTSUPP
                                                          : 0;
    if (type == PRO_FILE_SYMLINK || type == PRO_FILE_SOCKET)
        return type == PRO_FILE_SYMLINK ? -ELOOP : -ENXIO;
    return type == PRO_FILE_REGULAR ? 0 : -EOPNOTSUPP;
}

static int find_or_create(disk *self, os_place place, unsigned flags, unsigned permissions,
                          location *where) {
    unsigned lookup = flags_for_path(place.path, flags);
    if (flags & PRO_OPEN_EXCLUSIVE)
        lookup |= PRO_OPEN_NO_FOLLOW;
    int error = pro__sim_locate(self, place, lookup, where);
    if (error)
        return error;
    if (!where->found)
        return flags & PRO_OPEN_CREATE ? pro__sim_create_at(where, PRO_FILE_REGULAR, permissions)
                                       : -ENOENT;
    error = check_existing(where, flags);
    if (!error && flags & PRO_OPEN_UNNAMED) {
        where->found = pro__sim_inode_create(self, PRO_FILE_REGULAR, permissions);
        where->found->may_be_linked = true;
    } else if (!error && flags & PRO_OPEN_TRUNCATE) {
        pro__sim_inode_change(where->found, (change){.kind = CHANGE_SIZE});
    }
    return error;
}

int pro__sim_file_open(disk *self, os_place place, unsigned flags, unsigned permissions,
                       open_file **opened) {
    process *owner = self->host->process;
    flags |= flags & PRO_OPEN_APPEND ? PRO_OPEN_WRITE : 0;
    flags |= (flags & PRO_OPEN_WRITE ? 0 : PRO_OPEN_READ) |
             (flags & PRO_OPEN_EXCLUSIVE ? PRO_OPEN_CREATE : 0);
    if (flags & (PRO_OPEN_CREATE | PRO_OPEN_TRUNCATE))
        pro__sim_disk_before_change(self);
    if (!pro__sim_has_descriptors(owner, 1))
        return -EMFILE;
    location where;
    int error = find_or_create(self, place, flags, permissions, &where);
    if (error)
        return error;
    open_file *file = *opened = NEW(open_file);
    file->object = (object){
        .kind = &file_class, .host = self->host, .description = describe(where.found, flags)};
    file->inode = where.found;
    file->flags = flags;
    file->fd = pro__sim_descriptor_open(owner, &file->object);
    list_append(&file->inode->openers, &file->link);
    return 0;
}

int pro__sim_listing_open(disk *self, os_place place, unsigned flags, open_file **opened) {
    int error = pro__sim_file_open(self, place, flags | PRO_OPEN_DIRECTORY, 0, opened);
    if (error)
        return error;
    open_file *listing = *opened;
    const name_table *entries = &listing->inode->cached.entries;
    for (size_t i = 0; i < entries->count; i++) { /* no order is promised */
        size_t other = draw_below(&self->host->random, i + 1);
        ARRAY_PUSH(listing->unlisted, NULL);
        listing->unlisted.items[i] = listing->unlisted.items[other];
        listing->unlisted.items[other] = pro__sim_copy_text(entries->items[i].name);
    }
    return 0;
}

int pro__sim_listing_next(open_file *self, bool in_full, pro_entry *entry) {
    while (self->unlisted.count) {
        char *name = self->unlisted.items[--self->unlisted.count];
        memcpy(self->listed, name, strlen(name) + 1);
        free(name);
        const inode *found = entry_of(self->inode, self->listed);
        if (!found)
            continue;
        *entry = (pro_entry){.name = self->listed,
                             .info = {.type = found->type, .inode = found->number}};
        if (in_full)
            entry->info = pro__sim_inode_info(found);
        return 1;
    }
    return 0;
}
