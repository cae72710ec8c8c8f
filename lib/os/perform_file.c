/* From a file call's code to the function that makes it on the real system. */
#include "os/acl.h"
#include "os/call.h"
#include "os/file.h"
#include "os/path.h"
#include "os/xattr.h"

/* clang-format off */
int64_t pro__os_perform_on_file(const os_call *call) {
    const os_file_args *args = call->data;
    os_place place = args->place;
    const os_descriptor *file = place.descriptor;
    switch (call->code) {
    case CALL_STAT:             return pro__os_stat(file, place.path, args->flags, args->data);
    case CALL_SET_ATTRIBUTES:   return pro__os_set_attributes(place, args->flags, args->data);
    case CALL_FLATTEN_ACL:      return pro__os_acl_flatten(place, args->data);
    case CALL_MAKE_DIRECTORY:   return pro__os_make_directory(place, args->permissions);
    case CALL_UNLINK:           return pro__os_unlink(place);
    case CALL_REMOVE_DIRECTORY: return pro__os_remove_directory(place);
    case CALL_RENAME:           return pro__os_rename(place, args->other, args->flags);
    case CALL_LINK:             return pro__os_link(place, args->other);
    case CALL_SYMLINK:          return pro__os_symlink(args->other.path, place);
    case CALL_READ_LINK:        return pro__os_read_link(place, args->data, (size_t)args->size);
    case CALL_SYNC_DIRECTORY:   return pro__os_sync_directory(place);
    case CALL_OPEN_DIRECTORY:   return pro__os_open_directory(place, args->flags, args->data);
    case CALL_TRUNCATE:         return pro__os_truncate(file, args->size);
    case CALL_FIND_DATA:        return pro__os_find_data(file, args->offset, args->data);
    case CALL_ADVISE:           return pro__os_advise(file, args->offset, args->size, args->flags);
    case CALL_LOCK:             return pro__os_try_lock(file, args->flags & PRO_LOCK_SHARED);
    case CALL_LINK_OPEN:        return pro__os_link_open(file, args->other);
    case CALL_START_WRITEBACK:  return pro__os_start_writeback(file, args->offset, args->size);
    case CALL_STAT_VOLUME:      return pro__os_stat_volume(file, args->data);
    case CALL_LOCK_RANGE:
        return pro__os_lock_range(file, args->offset, args->size, args->flags);
    case CALL_REMOVE_XATTR:     return pro__os_remove_xattr(place, args->flags, args->other.path);
    case CALL_CLONE:            return pro__os_clone(file, args->other.descriptor);
    case CALL_LIST_XATTRS:
        return pro__os_list_xattrs(place, args->flags, args->data, (size_t)args->size);
    case CALL_GET_XATTR:
        return pro__os_get_xattr(place, args->flags, args->other.path, args->data,
                                 (size_t)args->size);
    case CALL_SET_XATTR:
        return pro__os_set_xattr(place, args->flags, args->other.path, args->data,
                                 (size_t)args->size);
    case CALL_MAKE_SPECIAL:
        return pro__os_make_special(place, args->flags, args->permissions, args->size);
    case CALL_CHANGE_SPACE:
        return args->size ? pro__os_change_space(file, args->offset, args->size, args->flags) : 0;
    case CALL_COPY_IN_KERNEL:
        return pro__os_copy_in_kernel(file->fd, (int64_t)args->offset, args->other.descriptor->fd,
                                      (int64_t)args->other_offset, (size_t)args->size);
    default:                    return -ENOSYS;
    }
}
/* clang-format on */
