/* Reading and changing what is known about a file, by handle or by name. */
#include "requests/file/file_call.h"

enum {
    ARG_FIRST = ARG_DATA,
    ARG_SECOND,
    ARG_WHICH
};

static bool takes_flags(unsigned flags) {
    return !(flags & ~(unsigned)PRO_OPEN_NO_FOLLOW);
}

/* Reading */

pro_request pro_stat_at(pro_handle *directory, const char *path, unsigned flags,
                        pro_file_info *info) {
    static const file_call_class kind = FILE_CALL_CLASS("stat", CALL_STAT, TAKES_PATH);
    if (!info || !takes_flags(flags))
        return pro_fail(PRO_EINVAL);
    return file_call_at(&kind, directory, path, flags, info, 0, 0);
}

pro_request pro_stat(const char *path, pro_file_info *info) {
    return pro_stat_at(NULL, path, 0, info);
}

pro_request pro_stat_handle(pro_handle *file, pro_file_info *info) {
    static const file_call_class kind = FILE_CALL_CLASS("stat", CALL_STAT, 0);
    return info ? file_call_at(&kind, file, NULL, 0, info, 0, 0) : pro_fail(PRO_EINVAL);
}

/* Changing. ARG_WHICH has the one pro_copy_flag that ARG_FIRST and ARG_SECOND give the values for,
 * or 0 if they are a pro_file_info and the flags to take from it. */

static bool take_time(const pro_timestamp *given, pro_timestamp *time) {
    *time = given ? *given : (pro_timestamp){.nanoseconds = TIMESTAMP_SAME};
    return !given || (given->nanoseconds >= PRO_TIMESTAMP_NOW && given->nanoseconds < PRO_SECOND);
}

static bool take_attributes(const pro_arg *args, os_attributes *wanted) {
    const pro_file_info *model = args[ARG_FIRST].constant;
    wanted->which = (unsigned)args[ARG_WHICH].size;
    switch (wanted->which) {
    case PRO_COPY_PERMISSIONS:
        wanted->permissions = (unsigned)args[ARG_FIRST].size;
        return wanted->permissions <= PERMISSIONS_MAX;
    case PRO_COPY_OWNER:
        wanted->owner = (uint32_t)args[ARG_FIRST].size;
        wanted->group = (uint32_t)args[ARG_SECOND].size;
        return true;
    case PRO_COPY_TIMES:
        return take_time(args[ARG_FIRST].constant, &wanted->accessed) &&
               take_time(args[ARG_SECOND].constant, &wanted->modified);
    default:
        if (!model || args[ARG_SECOND].size & ~(uint64_t)ALL_ATTRIBUTES)
            return false;
        *wanted = os_attributes_like(model, (unsigned)args[ARG_SECOND].size);
        return model->permissions <= PERMISSIONS_MAX &&
               take_time(&model->accessed, &wanted->accessed) &&
               take_time(&model->modified, &wanted->modified);
    }
}

static int prepare_change(pro_op *prepared) {
    const op *self = op_of(prepared);
    const pro_arg *args = self->request.args;
    file_call *state = self->state;
    if (!takes_flags((unsigned)args[ARG_FLAGS].size) || !take_attributes(args, &state->attributes))
        return PRO_EINVAL;
    int error = pro__file_call_prepare(prepared);
    os_file_args *call = &state->job.args;
    *call = (os_file_args){call->place, .data = &state->attributes, .flags = call->flags};
    return error;
}

#define CHANGE_CLASS(takes)                                                                        \
    FILE_CALL_CLASS_WITH("set_attributes", CALL_SET_ATTRIBUTES, takes, prepare_change,             \
                         pro__file_call_start, pro__file_call_step)

static pro_arg pointer_arg(const void *pointer) {
    return (pro_arg){.constant = pointer};
}

static pro_arg size_arg(uint64_t size) {
    return (pro_arg){.size = size};
}

static pro_request by_handle(pro_handle *file, unsigned which, pro_arg first, pro_arg second) {
    static const file_call_class kind = CHANGE_CLASS(0);
    return (pro_request){.kind = &kind.core.request,
                         .handle = file,
                         .args = {[ARG_FIRST] = first, second, size_arg(which)}};
}

/* Turns a request that was made for `directory` itself into one for a name in it. */
static pro_request by_name(pro_request request, const char *path, unsigned flags) {
    static const file_call_class kind = CHANGE_CLASS(TAKES_PATH);
    request.kind = &kind.core.request;
    request.args[ARG_PATH].constant = path;
    request.args[ARG_FLAGS].size = flags;
    return request;
}

pro_request pro_set_permissions(pro_handle *file, unsigned permissions) {
    return by_handle(file, PRO_COPY_PERMISSIONS, size_arg(permissions), size_arg(0));
}

pro_request pro_set_times(pro_handle *file, const pro_timestamp *accessed,
                          const pro_timestamp *modified) {
    return by_handle(file, PRO_COPY_TIMES, pointer_arg(accessed), pointer_arg(modified));
}

pro_request pro_set_owner(pro_handle *file, uint32_t owner, uint32_t group) {
    return by_handle(file, PRO_COPY_OWNER, size_arg(owner), size_arg(group));
}

pro_request pro_copy_attributes(pro_handle *file, const pro_file_info *model, unsigned which) {
    return by_handle(file, 0, pointer_arg(model), size_arg(which));
}

pro_request pro_set_permissions_at(pro_handle *directory, const char *path, unsigned permissions) {
    return by_name(pro_set_permissions(directory, permissions), path, 0);
}

pro_request pro_set_times_at(pro_handle *directory, const char *path, unsigned flags,
                             const pro_timestamp *accessed, const pro_timestamp *modified) {
    return by_name(pro_set_times(directory, accessed, modified), path, flags);
}

pro_request pro_set_owner_at(pro_handle *directory, const char *path, unsigned flags,
                             uint32_t owner, uint32_t group) {
    return by_name(pro_set_owner(directory, owner, group), path, flags);
}

pro_request pro_copy_attributes_at(pro_handle *directory, const char *path, unsigned flags,
                                   const pro_file_info *model, unsigned which) {
    return by_name(pro_copy_attributes(directory, model, which), path, flags);
}

pro_request pro_copy_permissions(pro_handle *from, pro_handle *to) {
    static const file_call_class kind =
        FILE_CALL_CLASS("copy_permissions", CALL_COPY_PERMISSIONS, TAKES_OTHER_HANDLE);
    return to ? file_call_between(&kind, from, NULL, to, NULL, 0) : pro_fail(PRO_EINVAL);
}

pro_request pro_copy_permissions_at(pro_handle *from_directory, const char *from,
                                    pro_handle *to_directory, const char *to) {
    static const file_call_class kind =
        FILE_CALL_CLASS("copy_permissions", CALL_COPY_PERMISSIONS, TAKES_TWO_PLACES);
    return file_call_between(&kind, from_directory, from, to_directory, to, 0);
}
