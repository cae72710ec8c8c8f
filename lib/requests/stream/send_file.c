/* From a file to a stream: in the kernel where it can, and otherwise through a chunk of memory. */
#include "os/file.h"
#include "requests/claim.h"
#include "requests/stream/send_pipe.h"
#include "requests/stream/stream.h"

enum {
    ARG_FILE,
    ARG_OFFSET,
    ARG_SIZE
};
enum {
    CHUNK_SIZE = 64 << 10
};

typedef struct file_transfer {
    handle_claim *claim; /* on the file */
    os_file_source source;
    char *chunk;
} file_transfer;

static int prepare_send_file(pro_op *prepared) {
    op *self = op_of(prepared);
    pro_handle *file = self->request.args[ARG_FILE].pointer;
    uint64_t offset = self->request.args[ARG_OFFSET].size;
    if (!file || file->loop != self->loop || moves_datagrams(self) || offset > INT64_MAX ||
        self->request.args[ARG_SIZE].size > INT64_MAX - offset)
        return PRO_EINVAL;
    if (file->state != HANDLE_OPEN || self->loop->state != PRO_LOOP_OPEN)
        return PRO_ECLOSED;
    if (handle_type(file) != PRO_HANDLE_FILE && handle_type(file) != PRO_HANDLE_OTHER)
        return handle_type(file) == PRO_HANDLE_DIRECTORY ? PRO_EISDIR : PRO_ESPIPE;
    return pro__claim_take(self, file, &((file_transfer *)self->state)->claim);
}

static void dispose_send_file(pro_op *finished) {
    op *self = op_of(finished);
    const file_transfer *state = self->state;
    pro__claim_drop(state->claim);
    pro_loop_free(self->loop, state->chunk, CHUNK_SIZE);
}

/* Describes the call that takes the next bytes out of the file. */
static void describe_file_read(op *self) {
    file_transfer *state = self->state;
    char *chunk = state->chunk;
    uint64_t left = self->request.args[ARG_SIZE].size - self->result.bytes;
    size_t most = chunk ? CHUNK_SIZE : CALL_SIZE_MAX;
    os_call *call = call_describe(self, chunk ? CALL_READ : CALL_SEND_FILE);
    call->size = left < most ? (size_t)left : most;
    call->offset = (int64_t)(self->request.args[ARG_OFFSET].size + self->result.bytes);
    if (chunk) {
        call->descriptor = state->source.file;
        call->data = chunk;
    } else {
        call->data = &state->source;
        call->flags = self->result.bytes ? CALL_WAIT_FIRST : 0;
    }
}

static bool switch_to_copying(op *self) {
    file_transfer *state = self->state;
    state->chunk = pro_loop_allocate(self->loop, CHUNK_SIZE);
    if (state->chunk)
        describe_file_read(self);
    else
        pro__end_write(self, -ENOMEM);
    return state->chunk;
}

static void start_send_file(pro_op *started) {
    op *self = op_of(started);
    os_file_source *source = &((file_transfer *)self->state)->source;
    source->file = &((pro_handle *)self->request.args[ARG_FILE].pointer)->io.descriptor;
    if (!self->request.args[ARG_SIZE].size) {
        pro__op_end(self, 0);
        return;
    }
    if (!pro__begin_write(self))
        return;
    if (self->request.args[ARG_SIZE].size >= OS_SEND_PIPE_LEAST)
        source->pipe = pro__send_pipe_of(self->loop);
    describe_file_read(self);
    if (pro__os_can_send_file(&self->request.handle->io.descriptor, source->file) ||
        switch_to_copying(self))
        pro__call_issue(self);
}

static bool send_file_step(op *self, int64_t outcome) {
    os_call *call = &self->call.os;
    os_send_pipe *pipe = ((file_transfer *)self->state)->source.pipe;
    if (pipe)
        pro__send_pipe_watch(pipe);
    if (call->code == CALL_SEND_FILE && outcome == -EINVAL) /* such as a file in /proc */
        return switch_to_copying(self);
    if (call->code != CALL_WRITE && outcome == 0) {
        pro__end_write(self, WRITE_SOURCE_ENDED);
        return false;
    }
    if (call->code == CALL_READ && outcome < 0) { /* no fault of the destination's */
        pro__end_write(self, outcome);
        return false;
    }
    if (call->code == CALL_READ) {
        call_describe(self, CALL_WRITE)->data = ((file_transfer *)self->state)->chunk;
        call->size = (size_t)outcome;
        call->flags = self->result.bytes ? CALL_WAIT_FIRST : 0;
        return true;
    }
    if (!pro__count_written(self, outcome, self->request.args[ARG_SIZE].size))
        return false;
    if (call->code == CALL_WRITE && (size_t)outcome < call->size) {
        call->data = (char *)call->data + outcome;
        call->size -= (size_t)outcome;
    } else {
        describe_file_read(self);
    }
    return true;
}

pro_request pro_send_file(pro_handle *to, pro_handle *file, uint64_t offset, uint64_t size) {
    static const core_class kind = {.request = {.name = "send_file",
                                                .state_size = sizeof(file_transfer),
                                                .flags = PRO_CLASS_WRITES,
                                                .prepare = prepare_send_file,
                                                .start = start_send_file,
                                                .cancel = pro__cancel_write,
                                                .dispose = dispose_send_file},
                                    .step = send_file_step};
    return (pro_request){.kind = &kind.request,
                         .handle = to,
                         .args = {{.pointer = file}, {.size = offset}, {.size = size}}};
}
