/* Making, moving and removing names. */
#include "requests/file/file_call.h"

pro_request pro_make_directory(pro_handle *directory, const char *path, unsigned permissions) {
    static const file_call_class kind =
        FILE_CALL_CLASS("make_directory", CALL_MAKE_DIRECTORY, TAKES_PATH);
    if (permissions > PERMISSIONS_MAX)
        return pro_fail(PRO_EINVAL);
    return file_call_at(&kind, directory, path, 0, NULL, 0, permissions);
}

pro_request pro_make_special(pro_handle *directory, const char *path, pro_file_type type,
                             unsigned permissions, uint64_t device) {
    static const file_call_class kind =
        FILE_CALL_CLASS("make_special", CALL_MAKE_SPECIAL, TAKES_PATH);
    if (permissions > PERMISSIONS_MAX)
        return pro_fail(PRO_EINVAL);
    return file_call_at(&kind, directory, path, type, NULL, device, permissions);
}

pro_request pro_unlink(pro_handle *directory, const char *path) {
    static const file_call_class kind = FILE_CALL_CLASS("unlink", CALL_UNLINK, TAKES_PATH);
    return file_call_at(&kind, directory, path, 0, NULL, 0, 0);
}

pro_request pro_remove_directory(pro_handle *directory, const char *path) {
    static const file_call_class kind =
        FILE_CALL_CLASS("remove_directory", CALL_REMOVE_DIRECTORY, TAKES_PATH);
    return file_call_at(&kind, directory, path, 0, NULL, 0, 0);
}

pro_request pro_rename(pro_handle *from_directory, const char *from, pro_handle *to_directory,
                       const char *to, unsigned flags) {
    static const file_call_class kind = FILE_CALL_CLASS("rename", CALL_RENAME, TAKES_TWO_PLACES);
    if (flags && flags != PRO_RENAME_NO_REPLACE && flags != PRO_RENAME_EXCHANGE)
        return pro_fail(PRO_EINVAL);
    return file_call_between(&kind, from_directory, from, to_directory, to, flags);
}

pro_request pro_link(pro_handle *from_directory, const char *from, pro_handle *to_directory,
                     const char *to) {
    static const file_call_class kind = FILE_CALL_CLASS("link", CALL_LINK, TAKES_TWO_PLACES);
    return file_call_between(&kind, from_directory, from, to_directory, to, 0);
}

pro_request pro_link_handle(pro_handle *file, pro_handle *to_directory, const char *to) {
    static const file_call_class kind =
        FILE_CALL_CLASS("link", CALL_LINK_OPEN, TAKES_OTHER_PATH | TAKES_OTHER_HANDLE);
    return file_call_between(&kind, file, NULL, to_directory, to, 0);
}

pro_request pro_symlink(const char *target, pro_handle *directory, const char *path) {
    static const file_call_class kind = FILE_CALL_CLASS("symlink", CALL_SYMLINK, TAKES_TWO_PLACES);
    return file_call_between(&kind, directory, path, NULL, target, 0);
}

static bool read_link_step(op *self, int64_t length) {
    compound *job = &((file_call *)self->state)->job;
    if (length >= 0 && (uint64_t)length == job->args.size)
        job->error = PRO_ETOOLONG;
    else if (length >= 0)
        job->bytes = (uint64_t)length;
    ((char *)job->args.data)[job->bytes] = '\0';
    return pro__file_call_step(self, length);
}

pro_request pro_read_link(pro_handle *directory, const char *path, char *target, size_t size) {
    static const file_call_class kind =
        FILE_CALL_CLASS_WITH("read_link", CALL_READ_LINK, TAKES_PATH, pro__file_call_prepare,
                             pro__file_call_start, read_link_step);
    if (!target || !size)
        return pro_fail(PRO_EINVAL);
    return file_call_at(&kind, directory, path, 0, target, size, 0);
}

pro_request pro_sync_directory(pro_handle *directory, const char *path) {
    static const file_call_class kind =
        FILE_CALL_CLASS("sync_directory", CALL_SYNC_DIRECTORY, TAKES_PATH);
    return file_call_at(&kind, directory, path, 0, NULL, 0, 0);
}

pro_request pro_replace_file(pro_handle *directory, const char *path, const void *data, size_t size,
                             unsigned permissions) {
    static const file_call_class kind =
        FILE_CALL_CLASS("replace_file", CALL_REPLACE_FILE, TAKES_PATH);
    if ((size && !data) || permissions > PERMISSIONS_MAX)
        return pro_fail(PRO_EINVAL);
    return file_call_at(&kind, directory, path, 0, data, size, permissions);
}
