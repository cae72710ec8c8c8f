/* Metadata. There are no access control lists, and reading a file leaves its times alone. */
#include "os/xattr.h"
#include "sim/disk/inode.h"

enum {
    SET_USER_ID = 04000,
    SET_GROUP_ID = 02000,
    GROUP_EXECUTES = 010,
    XATTR_BYTES_MAX = 65536
};

static uint64_t links_of(const inode *self) {
    return self->names + (self->names && self->type == PRO_FILE_DIRECTORY) + self->subdirectories;
}

pro_file_info pro__sim_inode_info(const inode *self) {
    const attributes *own = &self->cached.attributes;
    uint64_t size = self->type == PRO_FILE_DIRECTORY ? BLOCK_BYTES : self->cached.content.size;
    return (pro_file_info){.type = self->type,
                           .permissions = own->permissions,
                           .owner = own->owner,
                           .group = own->group,
                           .size = self->target ? strlen(self->target) : size,
                           .allocated_size =
                               (uint64_t)self->cached.content.blocks.count * BLOCK_BYTES,
                           .device = disk_device(self->disk),
                           .inode = self->number,
                           .links = links_of(self),
                           .represented_device = self->device,
                           .accessed = own->accessed,
                           .modified = own->modified,
                           .changed = own->changed};
}

static void set_time(pro_timestamp *time, pro_timestamp wanted, pro_timestamp now) {
    if (wanted.nanoseconds != TIMESTAMP_SAME)
        *time = wanted.nanoseconds == PRO_TIMESTAMP_NOW ? now : wanted;
}

void pro__sim_inode_set_attributes(inode *self, const os_attributes *wanted) {
    attributes *own = &self->cached.attributes;
    pro__sim_inode_touch(self, false);
    if (wanted->which & PRO_COPY_OWNER) {
        own->owner = wanted->owner == PRO_SAME_ID ? own->owner : wanted->owner;
        own->group = wanted->group == PRO_SAME_ID ? own->group : wanted->group;
        if (self->type != PRO_FILE_DIRECTORY)
            own->permissions &=
                ~(unsigned)(SET_USER_ID | (own->permissions & GROUP_EXECUTES ? SET_GROUP_ID : 0));
    }
    if (wanted->which & PRO_COPY_PERMISSIONS && self->type != PRO_FILE_SYMLINK) {
        unsigned foreign = (own->owner != wanted->owner ? SET_USER_ID : 0) |
                           (own->group != wanted->group ? SET_GROUP_ID : 0);
        own->permissions = wanted->permissions & ~(wanted->copied ? foreign : 0);
    }
    if (wanted->which & PRO_COPY_TIMES) {
        set_time(&own->accessed, wanted->accessed, own->changed);
        set_time(&own->modified, wanted->modified, own->changed);
    }
}

static int64_t give(const os_file_args *args, const void *value, size_t size) {
    if (args->size && size > args->size)
        return -ERANGE;
    if (args->size && size)
        memcpy(args->data, value, size);
    return (int64_t)size;
}

static int64_t list_xattrs(const name_table *xattrs, const os_file_args *args) {
    byte_queue names = {0};
    for (size_t i = 0; i < xattrs->count; i++)
        pro__sim_queue_append(&names, xattrs->items[i].name, strlen(xattrs->items[i].name) + 1);
    int64_t outcome = give(args, queue_front(&names), names.size);
    pro__sim_queue_free(&names);
    return outcome;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static int set_xattr(inode *self, const os_file_args *args, bool exists) {
    if (args->size > XATTR_BYTES_MAX)
        return -E2BIG;
    if (starts_with(args->other.path, "user.") && self->type > PRO_FILE_DIRECTORY)
        return -EPERM;
    if (exists && args->flags & PRO_XATTR_CREATE)
        return -EEXIST;
    if (self->disk->host->disk_fillers)
        return -ENOSPC;
    pro__sim_table_set(&self->cached.xattrs, args->other.path, args->size ? args->data : NULL,
                       (size_t)args->size);
    pro__sim_inode_touch(self, false);
    return 0;
}

int64_t pro__sim_inode_xattr(inode *self, os_call_code code, const os_file_args *args) {
    if (code == CALL_LIST_XATTRS)
        return list_xattrs(&self->cached.xattrs, args);
    const char *name = args->other.path;
    if (!starts_with(name, "user.") && !starts_with(name, "trusted.") &&
        !starts_with(name, "security."))
        return -EOPNOTSUPP;
    const table_row *row = pro__sim_table_find(&self->cached.xattrs, name);
    if (code == CALL_SET_XATTR)
        return set_xattr(self, args, row);
    if (!row)
        return -ENOATTR;
    if (code == CALL_GET_XATTR)
        return give(args, row->value, row->size);
    pro__sim_table_remove(&self->cached.xattrs, name);
    pro__sim_inode_touch(self, false);
    return 0;
}

pro_volume_info pro__sim_disk_info(const disk *self) {
    uint64_t spare = pro__sim_disk_spare_blocks(self) * BLOCK_BYTES;
    return (pro_volume_info){.total_size = self->host->options.disk_size,
                             .free_size = spare,
                             .available_size = spare,
                             .block_size = BLOCK_BYTES,
                             .name_max = NAME_BYTES_MAX,
                             .flags = PRO_VOLUME_WRITE_CACHE,
                             .logical_sector_size = SECTOR_BYTES,
                             .physical_sector_size = SECTOR_BYTES};
}
