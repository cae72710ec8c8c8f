/* Opening, describing and syncing files. */
#include "os/file.h"
#include "core/call.h"

#include <string.h>

enum {
    ARG_PATH,
    ARG_FLAGS,
    ARG_PERMISSIONS,
    ARG_INFO
};

#define KNOWN_OPEN_FLAGS (PRO_OPEN_BENEATH * 2U - 1)

typedef struct path_call {
    os_open open; /* a stat uses its path and flags too */
    os_routine routine;
    const op *op;
} path_call;

static int copy_path(op *self) {
    path_call *state = self->state;
    const char *path = self->request.args[ARG_PATH].constant;
    if (!path)
        return PRO_EINVAL;
    size_t size = strlen(path) + 1;
    char *copy = pro_loop_allocate(self->loop, size);
    if (!copy)
        return PRO_ENOMEM;
    state->open.path = memcpy(copy, path, size);
    state->open.flags = (unsigned)self->request.args[ARG_FLAGS].size;
    state->open.permissions = (unsigned)self->request.args[ARG_PERMISSIONS].size;
    return 0;
}

static void free_path(pro_op *finished) {
    const op *self = op_of(finished);
    const char *path = ((path_call *)self->state)->open.path;
    if (path)
        pro_loop_free(self->loop, (char *)path, strlen(path) + 1);
}

static int prepare_open(pro_op *prepared) {
    op *self = op_of(prepared);
    uint64_t flags = self->request.args[ARG_FLAGS].size;
    bool writes = flags & (PRO_OPEN_WRITE | PRO_OPEN_APPEND);
    bool creates = flags & (PRO_OPEN_CREATE | PRO_OPEN_EXCLUSIVE);
    if (flags & ~KNOWN_OPEN_FLAGS || (flags & PRO_OPEN_TRUNCATE && !writes) ||
        (flags & PRO_OPEN_DIRECTORY && creates) || self->request.args[ARG_PERMISSIONS].size > 07777)
        return PRO_EINVAL;
    return copy_path(self);
}

static void start_open(pro_op *started) {
    op *self = op_of(started);
    call_describe(self, CALL_OPEN)->data = &((path_call *)self->state)->open;
    pro__call_issue(self);
}

static bool open_step(op *self, int64_t outcome) {
    const os_open *open = &((path_call *)self->state)->open;
    os_descriptor file;
    if (outcome >= 0)
        outcome =
            pro__os_opened(&file, (pro_fd)outcome, open, self->request.args[ARG_INFO].pointer);
    if (outcome >= 0)
        pro__op_end_with_handle(self, &file);
    else if (outcome == -EXDEV && open->flags & PRO_OPEN_BENEATH)
        pro__op_end(self, PRO_EOUTSIDE);
    else
        pro__op_end_native(self, outcome);
    return false;
}

static int check_info(pro_op *prepared) {
    return op_of(prepared)->request.args[ARG_INFO].pointer ? 0 : PRO_EINVAL;
}

static int prepare_stat(pro_op *prepared) {
    op *self = op_of(prepared);
    if (self->request.args[ARG_FLAGS].size & ~(uint64_t)PRO_OPEN_NO_FOLLOW || check_info(prepared))
        return PRO_EINVAL;
    return copy_path(self);
}

static int64_t stat_on_worker(os_routine *routine) {
    const path_call *state = CONTAINER_OF(routine, path_call, routine);
    return pro__os_stat(state->op->call.os.descriptor, state->open.path, state->open.flags,
                        state->op->request.args[ARG_INFO].pointer);
}

/* The ring's own statx would go to a thread too, the kernel's instead of ours. */
static void start_stat(pro_op *started) {
    op *self = op_of(started);
    path_call *state = self->state;
    state->op = self;
    state->routine.run = stat_on_worker;
    call_describe(self, CALL_ROUTINE)->data = &state->routine;
    pro__call_issue(self);
}

static void start_sync(pro_op *started) {
    call_describe(op_of(started), CALL_SYNC);
    pro__call_issue(op_of(started));
}

#define PATH_CLASS(name_, flags_, prepare_, start_, step_)                                         \
    {                                                                                              \
        .request = {.name = (name_),                                                               \
                    .state_size = sizeof(path_call),                                               \
                    .flags = (flags_),                                                             \
                    .prepare = (prepare_),                                                         \
                    .start = (start_),                                                             \
                    .cancel = pro__call_cancel,                                                    \
                    .dispose = free_path},                                                         \
        .step = (step_)                                                                            \
    }

pro_request pro_open_at(pro_handle *directory, const char *path, unsigned flags,
                        unsigned permissions, pro_file_info *info) {
    static const core_class kind = PATH_CLASS("open", 0, prepare_open, start_open, open_step);
    return (pro_request){
        .kind = &kind.request,
        .handle = directory,
        .args = {{.constant = path}, {.size = flags}, {.size = permissions}, {.pointer = info}}};
}

pro_request pro_open(const char *path, unsigned flags, unsigned permissions) {
    return pro_open_at(NULL, path, flags, permissions, NULL);
}

pro_request pro_stat_at(pro_handle *directory, const char *path, unsigned flags,
                        pro_file_info *info) {
    static const core_class kind =
        PATH_CLASS("stat", 0, prepare_stat, start_stat, pro__call_step_once);
    return (pro_request){
        .kind = &kind.request,
        .handle = directory,
        .args = {{.constant = path}, {.size = flags}, [ARG_INFO] = {.pointer = info}}};
}

pro_request pro_stat(const char *path, pro_file_info *info) {
    return pro_stat_at(NULL, path, 0, info);
}

pro_request pro_stat_handle(pro_handle *file, pro_file_info *info) {
    static const core_class kind =
        PATH_CLASS("stat", PRO_CLASS_HANDLE, check_info, start_stat, pro__call_step_once);
    return (pro_request){.kind = &kind.request, .handle = file, .args[ARG_INFO].pointer = info};
}

pro_request pro_sync(pro_handle *file) {
    static const core_class kind = {.request = {.name = "sync",
                                                .flags = PRO_CLASS_HANDLE,
                                                .start = start_sync,
                                                .cancel = pro__call_cancel},
                                    .step = pro__call_step_once};
    return (pro_request){.kind = &kind.request, .handle = file};
}
