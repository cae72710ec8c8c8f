/* Opening files. */
#include "requests/file/file_call.h"

enum {
    ARG_FLAGS = 1,
    ARG_PERMISSIONS,
    ARG_INFO
};

#define KNOWN_OPEN_FLAGS (PRO_OPEN_DATA_SYNC * 2U - 1)

/* It keeps its path as an file_call does, but a backend may make the call without a worker. */
typedef struct opening {
    file_call file_call;
    os_open open;
} opening;

static bool makes_sense(unsigned flags, unsigned permissions) {
    bool writes = flags & (PRO_OPEN_WRITE | PRO_OPEN_APPEND);
    bool needs_a_file = flags & (PRO_OPEN_CREATE | PRO_OPEN_EXCLUSIVE | PRO_OPEN_DIRECT);
    return !(flags & ~KNOWN_OPEN_FLAGS) && (writes || !(flags & PRO_OPEN_TRUNCATE)) &&
           !(flags & PRO_OPEN_DIRECTORY && needs_a_file) && permissions <= PERMISSIONS_MAX;
}

static void start_open(pro_op *started) {
    op *self = op_of(started);
    opening *state = self->state;
    state->open = (os_open){.path = state->file_call.place.path,
                            .flags = (unsigned)self->request.args[ARG_FLAGS].size,
                            .permissions = (unsigned)self->request.args[ARG_PERMISSIONS].size};
    call_describe(self, CALL_OPEN)->data = &state->open;
    pro__call_issue(self);
}

static bool open_step(op *self, int64_t outcome) {
    const os_open *open = &((opening *)self->state)->open;
    os_descriptor file;
    if (outcome >= 0)
        outcome =
            pro__os_opened(&file, (pro_fd)outcome, open, self->request.args[ARG_INFO].pointer);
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
    static const file_call_class kind = {.core = {.request = {.name = "open",
                                                              .state_size = sizeof(opening),
                                                              .prepare = pro__file_call_prepare,
                                                              .start = start_open,
                                                              .cancel = pro__call_cancel,
                                                              .dispose = pro__file_call_dispose},
                                                  .step = open_step},
                                         .takes = TAKES_PATH};
    if (!makes_sense(flags, permissions))
        return pro_fail(PRO_EINVAL);
    pro_request request = file_call_request(&kind, directory, pointer_arg(path), size_arg(flags),
                                            size_arg(permissions));
    request.args[ARG_INFO].pointer = info;
    return request;
}

pro_request pro_open(const char *path, unsigned flags, unsigned permissions) {
    return pro_open_at(NULL, path, flags, permissions, NULL);
}
