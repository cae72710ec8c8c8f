/* Reads and writes of several pieces. */
#include "requests/stream/datagram_queue.h"
#include "requests/stream/stream.h"
#include "requests/stream/write_flags.h"

#include <proactor/file.h>
#include <proactor/io.h>

#include <string.h>

enum {
    ARG_PIECES,
    ARG_COUNT,
    ARG_OFFSET
};

typedef struct vectored {
    os_message message;
    size_t size;
    pro_iovec *allocated; /* room for ARG_COUNT pieces, when `few` is not enough */
    pro_iovec few[4];
} vectored;

/* Empty pieces are left out, so that the first always has something to move. */
static int prepare_pieces(pro_op *prepared) {
    op *self = op_of(prepared);
    vectored *state = self->state;
    const pro_iovec *given = self->request.args[ARG_PIECES].constant;
    uint64_t count = self->request.args[ARG_COUNT].size;
    if (count > PRO_IOVEC_MAX || (count && !given))
        return PRO_EINVAL;
    os_message *message = &state->message;
    message->pieces = state->few;
    if (count > sizeof state->few / sizeof *state->few)
        message->pieces = state->allocated = pro_loop_allocate(self->loop, count * sizeof *given);
    if (!message->pieces)
        return PRO_ENOMEM;
    for (size_t i = 0; i < count; i++) {
        if (!given[i].size)
            continue;
        if (!given[i].data || given[i].size > PTRDIFF_MAX - state->size)
            return PRO_EINVAL;
        if (!os_is_aligned(&self->request.handle->io.descriptor, given[i].data, given[i].size))
            return PRO_EALIGN;
        message->pieces[message->count++] = given[i];
        state->size += given[i].size;
    }
    return 0;
}

static int prepare_positioned(pro_op *prepared) {
    const op *self = op_of(prepared);
    const pro_handle *file = self->request.handle;
    uint64_t offset = self->request.args[ARG_OFFSET].size;
    int error = prepare_pieces(prepared);
    if (!error)
        error = pro__check_range(file, offset, ((vectored *)self->state)->size);
    return error || os_is_aligned(&file->io.descriptor, NULL, offset) ? error : PRO_EALIGN;
}

static void dispose_pieces(pro_op *finished) {
    op *self = op_of(finished);
    const vectored *state = self->state;
    pro_loop_free(self->loop, state->allocated,
                  self->request.args[ARG_COUNT].size * sizeof(pro_iovec));
}

static os_call *describe(op *self, os_call_code code) {
    vectored *state = self->state;
    os_call *call = call_describe(self, code);
    call->data = &state->message;
    call->size = state->size;
    if (is_positioned(self))
        call->offset = (int64_t)self->request.args[ARG_OFFSET].size;
    return call;
}

static void start_call(op *self, os_call_code code) {
    if (!moves_datagrams(self) && !((vectored *)self->state)->size) {
        pro__op_end(self, 0);
    } else if (!moves_datagrams(self) || !pro__move_queued_datagrams(self, code, describe)) {
        describe(self, code);
        pro__call_issue(self);
    }
}

static void start_read(pro_op *started) {
    op *self = op_of(started);
    const os_message *message = &((vectored *)self->state)->message;
    if (pro__take_unread(self, message->pieces, message->count)) {
        if (self->phase != OP_FINISHED)
            pro__op_end(self, 0);
    } else if (!pro__take_kept_end(self)) {
        start_call(self, CALL_READ_MESSAGE);
    }
}

static bool read_step(op *self, int64_t outcome) {
    pro__end_read(self, outcome, ((vectored *)self->state)->size);
    return false;
}

/* Points the call at what is left after `moved` more bytes, which must be something. */
static void advance(op *self, size_t moved) {
    os_message *message = &((vectored *)self->state)->message;
    if (is_positioned(self))
        self->call.os.offset += (int64_t)moved;
    for (; moved >= message->pieces->size; message->pieces++, message->count--)
        moved -= message->pieces->size;
    message->pieces->data = (char *)message->pieces->data + moved;
    message->pieces->size -= moved;
}

static void start_read_at(pro_op *started) {
    start_call(op_of(started), CALL_READ_MESSAGE);
}

static bool read_all_step(op *self, int64_t outcome) {
    bool more = pro__count_read(self, outcome, ((vectored *)self->state)->size);
    if (more)
        advance(self, (size_t)outcome);
    return more;
}

static void start_write(pro_op *started) {
    op *self = op_of(started);
    if (!pro__begin_write(self))
        return;
    if (!((vectored *)self->state)->size && !moves_datagrams(self))
        pro__end_write(self, 0);
    else
        start_call(self, CALL_WRITE_MESSAGE);
}

static void start_flagged_write(pro_op *started) {
    describe(op_of(started), CALL_WRITE_MESSAGE);
    pro__write_flags_start(op_of(started));
}

static bool write_step(op *self, int64_t outcome) {
    if (outcome < 0 && write_flags_of(self))
        return pro__write_flags_step(self, outcome);
    bool more = pro__count_written(self, outcome, ((vectored *)self->state)->size);
    if (more)
        advance(self, (size_t)outcome);
    return more;
}

static size_t unwritten(const op *self, pro_iovec *pieces, size_t room) {
    const os_message *message = &((vectored *)self->state)->message;
    if (message->count > room)
        return 0;
    memcpy(pieces, message->pieces, message->count * sizeof *pieces);
    return message->count;
}

#define VECTORED_CLASS(...)                                                                        \
    .request = {CALL_CLASS(__VA_ARGS__), .state_size = sizeof(vectored), .dispose = dispose_pieces}

static const core_class readv_class = {
    VECTORED_CLASS("readv", PRO_CLASS_READS, prepare_pieces, start_read, pro__call_cancel),
    .step = read_step};
static const core_class writev_class = {
    VECTORED_CLASS("writev", PRO_CLASS_WRITES | CLASS_CAN_GATHER, prepare_pieces, start_write,
                   pro__cancel_write),
    .step = write_step, .unwritten = unwritten};
static const core_class readv_at_class = {VECTORED_CLASS("readv_at", PRO_CLASS_HANDLE,
                                                         prepare_positioned, start_read_at,
                                                         pro__call_cancel),
                                          .step = read_all_step};
static const core_class writev_at_class = {VECTORED_CLASS("writev_at", PRO_CLASS_HANDLE,
                                                          prepare_positioned, start_write,
                                                          pro__cancel_write),
                                           .step = write_step};
static const core_class flagged_writev_class = {VECTORED_CLASS("writev", PRO_CLASS_WRITES,
                                                               prepare_pieces, start_flagged_write,
                                                               pro__cancel_write),
                                                .step = write_step};
static const core_class flagged_writev_at_class = {
    VECTORED_CLASS("writev_at", PRO_CLASS_HANDLE, prepare_positioned, start_flagged_write,
                   pro__cancel_write),
    .step = write_step};

const pro_class *pro__flagged_vectored_class(const pro_class *kind) {
    if (kind == &writev_class.request || kind == &flagged_writev_class.request)
        return &flagged_writev_class.request;
    if (kind == &writev_at_class.request || kind == &flagged_writev_at_class.request)
        return &flagged_writev_at_class.request;
    return NULL;
}

static pro_request with_header(const core_class *kind, pro_handle *handle, const void *pieces,
                               size_t count) {
    return (pro_request){
        .kind = &kind->request, .handle = handle, .args = {{.constant = pieces}, {.size = count}}};
}

pro_request pro_readv(pro_handle *handle, const pro_iovec *pieces, size_t count) {
    return with_header(&readv_class, handle, pieces, count);
}

pro_request pro_writev(pro_handle *handle, const pro_iovec *pieces, size_t count) {
    return with_header(&writev_class, handle, pieces, count);
}

pro_request pro_readv_at(pro_handle *file, const pro_iovec *pieces, size_t count, uint64_t offset) {
    pro_request request = with_header(&readv_at_class, file, pieces, count);
    request.args[ARG_OFFSET].size = offset;
    return request;
}

pro_request pro_writev_at(pro_handle *file, const pro_iovec *pieces, size_t count,
                          uint64_t offset) {
    pro_request request = with_header(&writev_at_class, file, pieces, count);
    request.args[ARG_OFFSET].size = offset;
    return request;
}
