/* From a file call's code to the function that makes it. A call takes its time first and has its
 * effect at the end, so no inode is held while others run. */
#include "sim/disk/file.h"

static bool changes_the_disk(os_call_code code) {
    switch (code) {
    case CALL_SET_ATTRIBUTES:
    case CALL_MAKE_DIRECTORY:
    case CALL_MAKE_SPECIAL:
    case CALL_UNLINK:
    case CALL_REMOVE_DIRECTORY:
    case CALL_RENAME:
    case CALL_LINK:
    case CALL_LINK_OPEN:
    case CALL_SYMLINK:
    case CALL_CHANGE_SPACE:
    case CALL_TRUNCATE:
    case CALL_SET_XATTR:
    case CALL_REMOVE_XATTR:
        return true;
    default:
        return false;
    }
}

static int64_t read_link(const inode *link, const os_file_args *args) {
    if (!link->target)
        return -EINVAL;
    size_t size = (size_t)least(strlen(link->target), args->size);
    memcpy(args->data, link->target, size);
    return (int64_t)size;
}

static int make_special(disk *self, const os_file_args *args) {
    if (args->flags < PRO_FILE_PIPE || args->flags > PRO_FILE_BLOCK_DEVICE)
        return -EINVAL;
    inode *made;
    int error = pro__sim_make(self, args->place, args->flags, args->permissions, &made);
    if (!error && (made->type == PRO_FILE_CHARACTER_DEVICE || made->type == PRO_FILE_BLOCK_DEVICE))
        made->device = args->size;
    return error;
}

/* For a socket, a pipe or a standard stream. */
static int stat_other(const disk *self, const os_descriptor *descriptor, pro_file_info *info) {
    const object *found = pro__sim_object_at(self->host->process, descriptor->fd);
    if (!found)
        return -EBADF;
    *info =
        (pro_file_info){.type = os_is_socket(&found->description) ? PRO_FILE_SOCKET : PRO_FILE_PIPE,
                        .permissions = 0600,
                        .links = 1};
    return 0;
}

/* clang-format off */
static int64_t perform_on_inode(disk *self, os_call_code code, const os_file_args *args) {
    bool never_follows = code == CALL_LINK || code == CALL_READ_LINK || code == CALL_FLATTEN_ACL;
    inode *found;
    int error = pro__sim_find(self, args->place,
                              never_follows ? PRO_OPEN_NO_FOLLOW : args->flags & PRO_OPEN_NO_FOLLOW,
                              &found);
    if (error && code == CALL_STAT && !args->place.path)
        return stat_other(self, args->place.descriptor, args->data);
    if (error)
        return error;
    switch (code) {
    case CALL_STAT:           *(pro_file_info *)args->data = pro__sim_inode_info(found); return 0;
    case CALL_STAT_VOLUME:    *(pro_volume_info *)args->data = pro__sim_disk_info(self); return 0;
    case CALL_SET_ATTRIBUTES: pro__sim_inode_set_attributes(found, args->data); return 0;
    case CALL_FLATTEN_ACL:    return 0;
    case CALL_READ_LINK:      return read_link(found, args);
    case CALL_LINK:
    case CALL_LINK_OPEN:      return pro__sim_link(found, args->other);
    default:                  return pro__sim_inode_xattr(found, code, args);
    }
}

static int64_t perform_on_open_file(disk *self, os_call_code code, const os_file_args *args) {
    open_file *file = pro__sim_file_at(self, args->place.descriptor);
    if (!file)
        return code == CALL_TRUNCATE ? -EINVAL : -ESPIPE;
    switch (code) {
    case CALL_TRUNCATE:        return pro__sim_file_truncate(file, args->size);
    case CALL_ADVISE:
    case CALL_START_WRITEBACK: return 0;
    case CALL_LOCK:
        return pro__sim_file_lock(file, args->flags & PRO_LOCK_SHARED ? LOCK_SHARED : LOCK_EXCLUSIVE);
    case CALL_LOCK_RANGE:
        return pro__sim_file_lock_range(file, args->offset, args->size, args->flags);
    case CALL_CHANGE_SPACE:
        return pro__sim_file_change_space(file, args->offset, args->size, args->flags);
    case CALL_FIND_DATA:
        *(os_extent *)args->data = pro__sim_file_find_data(file, args->offset);
        return 0;
    default:                   return -ENOSYS;
    }
}

static int64_t perform_with_args(disk *self, os_call_code code, const os_file_args *args) {
    os_place place = args->place;
    if (code == CALL_SYNC_DIRECTORY)
        return pro__sim_sync(self, place, false);
    if (code == CALL_COPY_IN_KERNEL) /* so the library reads and writes, and faults can strike */
        return -ENOSYS;
    if (code == CALL_CLONE)
        return -EOPNOTSUPP;
    pro__sim_disk_wait(self, 1);
    if (changes_the_disk(code))
        pro__sim_disk_before_change(self);
    switch (code) {
    case CALL_MAKE_SPECIAL:     return make_special(self, args);
    case CALL_SYMLINK:          return pro__sim_make_symlink(self, args->other.path, place);
    case CALL_UNLINK:           return pro__sim_remove(self, place, false);
    case CALL_REMOVE_DIRECTORY: return pro__sim_remove(self, place, true);
    case CALL_RENAME:           return pro__sim_rename(self, place, args->other, args->flags);
    case CALL_OPEN_DIRECTORY:   return pro__sim_listing_open(self, place, args->flags, args->data);
    case CALL_MAKE_DIRECTORY:
        return pro__sim_make(self, place, PRO_FILE_DIRECTORY, args->permissions & 01777, NULL);
    case CALL_STAT:
    case CALL_STAT_VOLUME:
    case CALL_SET_ATTRIBUTES:
    case CALL_FLATTEN_ACL:
    case CALL_READ_LINK:
    case CALL_LINK:
    case CALL_LINK_OPEN:
    case CALL_GET_XATTR:
    case CALL_SET_XATTR:
    case CALL_LIST_XATTRS:
    case CALL_REMOVE_XATTR:     return perform_on_inode(self, code, args);
    default:                    return perform_on_open_file(self, code, args);
    }
}
/* clang-format on */

static int64_t open_path(disk *self, const os_call *call) {
    const os_open *wanted = call->data;
    open_file *opened;
    pro__sim_disk_wait(self, 1);
    int error = pro__sim_file_open(self, (os_place){call->descriptor, wanted->path}, wanted->flags,
                                   wanted->permissions, &opened);
    return error ? error : opened->fd;
}

static int describe_opened(const open_file *file, os_descriptor *descriptor, pro_file_info *info) {
    *descriptor = file->object.description;
    descriptor->fd = file->fd;
    descriptor->traits |= TRAIT_OWNED;
    if (info)
        *info = pro__sim_inode_info(file->inode);
    return 0;
}

static int64_t transfer_at(disk *self, const os_call *call) {
    pro__sim_disk_wait(self, 1);
    open_file *file = pro__sim_file_at(self, call->descriptor);
    if (file)
        return pro__sim_file_transfer(file, call);
    return pro__sim_object_at(self->host->process, call->descriptor->fd) ? -ESPIPE : -EBADF;
}

static int write_stream(open_file *file, const char *text, size_t size) {
    os_call write = {.code = CALL_WRITE,
                     .descriptor = &file->object.description,
                     .data = (char *)text,
                     .size = size,
                     .offset = CALL_NO_OFFSET};
    int64_t written = pro__sim_file_transfer(file, &write);
    return written < 0 ? (int)written : (size_t)written < size ? -ENOSPC : 0;
}

int64_t pro__sim_perform_on_disk(process *owner, const os_call *call) {
    disk *self = owner->host->disk;
    os_exchange *both = call->data;
    if (call->code <= CALL_WRITE_MESSAGE)
        return transfer_at(self, call);
    if (os_call_has_file_args(call))
        return perform_with_args(self, call->code, call->data);
    open_file *file = pro__sim_file_at(self, call->descriptor);
    switch (call->code) {
    case CALL_OPEN:
        return open_path(self, call);
    case CALL_OPENED:
        return file ? describe_opened(file, call->descriptor, call->data) : -EBADF;
    case CALL_SYNC:
        return pro__sim_sync(self, (os_place){call->descriptor, NULL},
                             call->flags & CALL_DATA_ONLY);
    case CALL_UNLOCK:
        return file ? pro__sim_file_lock(file, LOCK_NONE) : 0;
    case CALL_READ_DIRECTORY:
        return pro__sim_listing_next((open_file *)both->in, call->value, both->out);
    case CALL_CREATE_STREAM:
        both->out = NULL;
        return pro__sim_file_open(self, (os_place){NULL, both->in},
                                  PRO_OPEN_WRITE | PRO_OPEN_CREATE | PRO_OPEN_TRUNCATE, 0666,
                                  (open_file **)&both->out);
    case CALL_WRITE_STREAM:
        return write_stream(both->out, both->in, call->size);
    case CALL_CLOSE_DIRECTORY:
    case CALL_CLOSE_STREAM:
        return pro__sim_descriptor_close(owner, ((open_file *)call->data)->fd);
    default:
        return -ENOSYS;
    }
}
