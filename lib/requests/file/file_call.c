#include "requests/file/file_call.h"
#include "requests/stream/stream.h"

#include <string.h>

static const file_call_class *class_of(const op *self) {
    return (const file_call_class *)self->request.kind;
}

static int copy_path(pro_loop *loop, const char *path, os_place *place) {
    if (!path)
        return PRO_EINVAL;
    size_t size = strlen(path) + 1;
    char *copy = pro_loop_allocate(loop, size);
    if (!copy)
        return PRO_ENOMEM;
    place->path = memcpy(copy, path, size);
    return 0;
}

static void free_path(pro_loop *loop, const os_place *place) {
    if (place->path)
        pro_loop_free(loop, (char *)place->path, strlen(place->path) + 1);
}

static os_descriptor *descriptor_of(pro_handle *handle) {
    return handle ? &handle->io.descriptor : NULL;
}

int pro__file_call_prepare(pro_op *prepared) {
    op *self = op_of(prepared);
    file_call *state = self->state;
    const pro_arg *args = self->request.args;
    unsigned takes = class_of(self)->takes;
    pro_handle *other = takes & TAKES_OTHER_HANDLE ? args[ARG_OTHER_HANDLE].pointer : NULL;
    os_file_args *call = &state->job.args;
    *call = (os_file_args){.place.descriptor = descriptor_of(self->request.handle),
                           .other.descriptor = descriptor_of(other),
                           .data = args[ARG_DATA].pointer,
                           .offset = takes & TAKES_PATH ? 0 : args[ARG_OFFSET].size,
                           .size = takes & TAKES_OTHER_PATH ? 0 : args[ARG_SIZE].size,
                           .flags = (unsigned)args[ARG_FLAGS].size,
                           .permissions = takes & (TAKES_OTHER_HANDLE | TAKES_NAME)
                                              ? 0
                                              : (unsigned)args[ARG_PERMISSIONS].size};

    int error = 0;
    if (takes & TAKES_RANGE)
        error = pro__check_range(self->request.handle, call->offset, call->size);
    if (takes & TAKES_PATH)
        error = copy_path(self->loop, args[ARG_PATH].constant, &call->place);
    if (!error && takes & TAKES_OTHER_PATH)
        error = copy_path(self->loop, args[ARG_OTHER_PATH].constant, &call->other);
    if (!error && takes & TAKES_NAME)
        error = copy_path(self->loop, args[ARG_NAME].constant, &call->other);
    if (!error && other && other != self->request.handle)
        error = pro__claim_take(self, other, &state->claim);
    return error;
}

void pro__file_call_start(pro_op *started) {
    op *self = op_of(started);
    call_describe(self, class_of(self)->code)->data = &((file_call *)self->state)->job;
    pro__call_issue(self);
}

void pro__file_call_cancel(pro_op *cancelled) {
    file_call *state = op_of(cancelled)->state;
    atomic_store(&state->job.stopping, true);
    pro__call_cancel(cancelled);
}

bool pro__file_call_step(op *self, int64_t outcome) {
    const compound *job = &((file_call *)self->state)->job;
    self->result.bytes = job->bytes;
    if (job->has_side) {
        self->result.type = PRO_VALUE_NUMBER;
        self->result.number = job->side;
    }
    if (job->error) {
        self->result.native = outcome < 0 ? (int)-outcome : 0;
        pro__op_end(self, job->error);
    } else {
        pro__op_end_native(self, outcome);
    }
    return false;
}

void pro__file_call_dispose(pro_op *finished) {
    op *self = op_of(finished);
    const file_call *state = self->state;
    pro__claim_drop(state->claim);
    free_path(self->loop, &state->job.args.place);
    free_path(self->loop, &state->job.args.other);
}
