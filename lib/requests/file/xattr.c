/* Extended attributes, by handle or by name. */
#include "os/xattr.h"
#include "requests/file/file_call.h"

#include <string.h>

static bool xattr_step(op *self, int64_t outcome) {
    compound *job = &((file_call *)self->state)->job;
    if (outcome == -ENOATTR)
        job->error = PRO_ENOATTR;
    else if (outcome == -ERANGE || outcome == -E2BIG)
        job->error = PRO_ETOOLONG;
    else if (outcome > 0)
        job->bytes = (uint64_t)outcome;
    return pro__file_call_step(self, outcome);
}

/* Linux gives ERANGE for a bad name too, which would read as too little room for the value. */
static int prepare_named(pro_op *prepared) {
    const char *name = op_of(prepared)->request.args[ARG_NAME].constant;
    if (!name || !*name)
        return PRO_EINVAL;
    return strlen(name) > PRO_XATTR_NAME_MAX ? PRO_ENAMETOOLONG : pro__file_call_prepare(prepared);
}

#define NAMED_CLASS(name, code, takes)                                                             \
    FILE_CALL_CLASS_WITH(name, code, (takes) | TAKES_NAME, prepare_named, pro__file_call_start,    \
                         xattr_step)
#define LIST_CLASS(takes)                                                                          \
    FILE_CALL_CLASS_WITH("list_xattrs", CALL_LIST_XATTRS, takes, pro__file_call_prepare,           \
                         pro__file_call_start, xattr_step)

static pro_request xattr_call(const file_call_class *kind, pro_handle *handle, const char *path,
                              unsigned flags, const char *name, const void *data, size_t size) {
    unsigned known = (kind->takes & TAKES_PATH ? PRO_OPEN_NO_FOLLOW : 0) |
                     (kind->code == CALL_SET_XATTR ? PRO_XATTR_CREATE : 0);
    if (flags & ~known || (size && !data))
        return pro_fail(PRO_EINVAL);
    pro_request request = file_call_at(kind, handle, path, flags, data, size, 0);
    request.args[ARG_NAME].constant = name;
    return request;
}

pro_request pro_get_xattr(pro_handle *file, const char *name, void *value, size_t size) {
    static const file_call_class kind = NAMED_CLASS("get_xattr", CALL_GET_XATTR, 0);
    return xattr_call(&kind, file, NULL, 0, name, value, size);
}

pro_request pro_set_xattr(pro_handle *file, const char *name, const void *value, size_t size,
                          unsigned flags) {
    static const file_call_class kind = NAMED_CLASS("set_xattr", CALL_SET_XATTR, 0);
    return xattr_call(&kind, file, NULL, flags, name, value, size);
}

pro_request pro_list_xattrs(pro_handle *file, char *names, size_t size) {
    static const file_call_class kind = LIST_CLASS(0);
    return xattr_call(&kind, file, NULL, 0, NULL, names, size);
}

pro_request pro_remove_xattr(pro_handle *file, const char *name) {
    static const file_call_class kind = NAMED_CLASS("remove_xattr", CALL_REMOVE_XATTR, 0);
    return xattr_call(&kind, file, NULL, 0, name, NULL, 0);
}

pro_request pro_get_xattr_at(pro_handle *directory, const char *path, unsigned flags,
                             const char *name, void *value, size_t size) {
    static const file_call_class kind = NAMED_CLASS("get_xattr", CALL_GET_XATTR, TAKES_PATH);
    return xattr_call(&kind, directory, path, flags, name, value, size);
}

pro_request pro_set_xattr_at(pro_handle *directory, const char *path, unsigned flags,
                             const char *name, const void *value, size_t size) {
    static const file_call_class kind = NAMED_CLASS("set_xattr", CALL_SET_XATTR, TAKES_PATH);
    return xattr_call(&kind, directory, path, flags, name, value, size);
}

pro_request pro_list_xattrs_at(pro_handle *directory, const char *path, unsigned flags, char *names,
                               size_t size) {
    static const file_call_class kind = LIST_CLASS(TAKES_PATH);
    return xattr_call(&kind, directory, path, flags, NULL, names, size);
}

pro_request pro_remove_xattr_at(pro_handle *directory, const char *path, unsigned flags,
                                const char *name) {
    static const file_call_class kind = NAMED_CLASS("remove_xattr", CALL_REMOVE_XATTR, TAKES_PATH);
    return xattr_call(&kind, directory, path, flags, name, NULL, 0);
}
