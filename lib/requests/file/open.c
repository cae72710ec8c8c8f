/* Opening files. */
#include "requests/file/file_call.h"

#define KNOWN_OPEN_FLAGS (PRO_OPEN_UNNAMED * 2U - 1)
#define NEEDS_A_NAME (PRO_OPEN_CREATE | PRO_OPEN_EXCLUSIVE | PRO_OPEN_TRUNCATE | PRO_OPEN_DIRECTORY)

static bool makes_sense(unsigned flags, unsigned permissions) {
    bool writes = flags & (PRO_OPEN_WRITE | PRO_OPEN_APPEND);
    if (flags & PRO_OPEN_UNNAMED && (!writes || flags & NEEDS_A_NAME))
        return false;
    bool needs_a_file = flags & (PRO_OPEN_CREATE | PRO_OPEN_EXCLUSIVE | PRO_OPEN_DIRECT);
    return !(flags & ~KNOWN_OPEN_FLAGS) && (writes || !(flags & PRO_OPEN_TRUNCATE)) &&
           !(flags & PRO_OPEN_DIRECTORY && needs_a_file) && permissions <= PERMISSIONS_MAX;
}

/* Unlike other file calls, a backend may make this one without a worker. */
static void start_open(pro_op *started) {
    op *self = op_of(started);
    file_call *state = self->state;
    const os_file_args *args = &state->job.args;
    state->open =
        (os_open){.path = args->place.path, .flags = args->flags, .permissions = args->permissions};
    call_describe(self, CALL_OPEN)->data = &state->open;
    pro__call_issue(self);
}

static bool open_step(op *self, int64_t outcome) {
    const os_file_args *open = &((file_call *)self->state)->job.args;
    os_descriptor file = {.fd = (pro_fd)outcome};
    if (outcome >= 0)
        outcome = BACKEND_CALL(self->loop->backend, CALL_OPENED, .descriptor = &file,
                               .data = open->data, .value = open->flags);
    if (outcome >= 0)
        pro__op_end_with_handle(self, &file);
    else if (outcome == -EXDEV && open->flags & PRO_OPEN_BENEATH)
        pro__op_end(self, PRO_EOUTSIDE);
    else if (outcome == -EINVAL && open->flags & PRO_OPEN_DIRECT)
        pro__op_end(self, PRO_ENOTSUP);
    else
        pro__op_end_native(self, outcome);
    return false;
}

pro_request pro_open_at(pro_handle *directory, const char *path, unsigned flags,
                        unsigned permissions, pro_file_info *info) {
    static const file_call_class kind = FILE_CALL_CLASS_WITH(
        "open", CALL_OPEN, TAKES_PATH, pro__file_call_prepare, start_open, open_step);
    if (!makes_sense(flags, permissions))
        return pro_fail(PRO_EINVAL);
    return file_call_at(&kind, directory, path, flags, info, 0, permissions);
}

pro_request pro_open(const char *path, unsigned flags, unsigned permissions) {
    return pro_open_at(NULL, path, flags, permissions, NULL);
}
