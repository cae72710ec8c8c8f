/* Making, moving and removing names. */
#include "requests/file/file_call.h"

static int64_t make_directory(file_call *self) {
    return pro__os_make_directory(self->place, (unsigned)self->args[1].size);
}

pro_request pro_make_directory(pro_handle *directory, const char *path, unsigned permissions) {
    static const file_call_class kind =
        FILE_CALL_CLASS("make_directory", 0, TAKES_PATH, make_directory);
    if (permissions > PERMISSIONS_MAX)
        return pro_fail(PRO_EINVAL);
    return file_call_request(&kind, directory, pointer_arg(path), size_arg(permissions), NO_ARG);
}

static int64_t make_special(file_call *self) {
    return pro__os_make_special(self->place, (pro_file_type)self->args[1].size,
                                (unsigned)self->args[2].size, self->args[3].size);
}

pro_request pro_make_special(pro_handle *directory, const char *path, pro_file_type type,
                             unsigned permissions, uint64_t device) {
    static const file_call_class kind =
        FILE_CALL_CLASS("make_special", 0, TAKES_PATH, make_special);
    if (permissions > PERMISSIONS_MAX)
        return pro_fail(PRO_EINVAL);
    pro_request request = file_call_request(&kind, directory, pointer_arg(path), size_arg(type),
                                            size_arg(permissions));
    request.args[3].size = device;
    return request;
}

static int64_t remove_file(file_call *self) {
    return pro__os_unlink(self->place);
}

pro_request pro_unlink(pro_handle *directory, const char *path) {
    static const file_call_class kind = FILE_CALL_CLASS("unlink", 0, TAKES_PATH, remove_file);
    return file_call_request(&kind, directory, pointer_arg(path), NO_ARG, NO_ARG);
}

static int64_t remove_directory(file_call *self) {
    return pro__os_remove_directory(self->place);
}

pro_request pro_remove_directory(pro_handle *directory, const char *path) {
    static const file_call_class kind =
        FILE_CALL_CLASS("remove_directory", 0, TAKES_PATH, remove_directory);
    return file_call_request(&kind, directory, pointer_arg(path), NO_ARG, NO_ARG);
}

static int64_t rename_file(file_call *self) {
    return pro__os_rename(self->place, self->other, (unsigned)self->args[1].size);
}

pro_request pro_rename(pro_handle *from_directory, const char *from, pro_handle *to_directory,
                       const char *to, unsigned flags) {
    static const file_call_class kind = FILE_CALL_CLASS("rename", 0, TAKES_TWO_PLACES, rename_file);
    if (flags && flags != PRO_RENAME_NO_REPLACE && flags != PRO_RENAME_EXCHANGE)
        return pro_fail(PRO_EINVAL);
    return file_call_between(&kind, from_directory, from, to_directory, to, flags);
}

static int64_t link_file(file_call *self) {
    return pro__os_link(self->place, self->other);
}

pro_request pro_link(pro_handle *from_directory, const char *from, pro_handle *to_directory,
                     const char *to) {
    static const file_call_class kind = FILE_CALL_CLASS("link", 0, TAKES_TWO_PLACES, link_file);
    return file_call_between(&kind, from_directory, from, to_directory, to, 0);
}

static int64_t make_symlink(file_call *self) {
    return pro__os_symlink(self->other.path, self->place);
}

pro_request pro_symlink(const char *target, pro_handle *directory, const char *path) {
    static const file_call_class kind =
        FILE_CALL_CLASS("symlink", 0, TAKES_TWO_PLACES, make_symlink);
    return file_call_between(&kind, directory, path, NULL, target, 0);
}

static int64_t read_link(file_call *self) {
    char *target = self->args[1].pointer;
    size_t size = (size_t)self->args[2].size;
    int64_t length = pro__os_read_link(self->place, target, size);
    if (length >= 0 && (uint64_t)length == size)
        self->progress.error = PRO_ETOOLONG;
    else if (length >= 0)
        self->progress.bytes = (uint64_t)length;
    target[self->progress.bytes] = '\0';
    return length;
}

pro_request pro_read_link(pro_handle *directory, const char *path, char *target, size_t size) {
    static const file_call_class kind = FILE_CALL_CLASS("read_link", 0, TAKES_PATH, read_link);
    if (!target || !size)
        return pro_fail(PRO_EINVAL);
    return file_call_request(&kind, directory, pointer_arg(path), pointer_arg(target),
                             size_arg(size));
}

static int64_t sync_directory(file_call *self) {
    return pro__os_sync_directory(self->place);
}

pro_request pro_sync_directory(pro_handle *directory, const char *path) {
    static const file_call_class kind =
        FILE_CALL_CLASS("sync_directory", 0, TAKES_PATH, sync_directory);
    return file_call_request(&kind, directory, pointer_arg(path), NO_ARG, NO_ARG);
}

static int64_t replace_file(file_call *self) {
    return pro__os_replace_file(self->place, self->args[1].constant, (size_t)self->args[2].size,
                                (unsigned)self->args[3].size, &self->progress);
}

pro_request pro_replace_file(pro_handle *directory, const char *path, const void *data, size_t size,
                             unsigned permissions) {
    static const file_call_class kind =
        FILE_CALL_CLASS("replace_file", 0, TAKES_PATH, replace_file);
    if ((size && !data) || permissions > PERMISSIONS_MAX)
        return pro_fail(PRO_EINVAL);
    pro_request request =
        file_call_request(&kind, directory, pointer_arg(path), pointer_arg(data), size_arg(size));
    request.args[3].size = permissions;
    return request;
}
