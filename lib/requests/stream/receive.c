/* Receiving into pool buffers.
 *
 * A repeating receive leaves its buffer with the handle until the handler is called, so that the
 * next read finds it there if a cancel comes first. It makes no other call meanwhile. */
#include "requests/stream/receive.h"
#include "buffers/lending.h"
#include "requests/stream/stream.h"

#include <proactor/io.h>

#include <string.h>

enum {
    ARG_CALL_FLAGS
};

static void put_in_result(pro_result *result, pro_buffer *buffer) {
    result->type = PRO_VALUE_BUFFER;
    result->buffer = buffer;
    result->bytes = buffer->size;
}

static bool take_buffer(pro_op *receiving, pro_result *result) {
    pro_handle *handle = op_of(receiving)->request.handle;
    pro_buffer *buffer = handle_unread(handle);
    if (!buffer)
        return false;
    handle->kept.unread = NULL;
    /* What reads have left of it moves down, so that it is a buffer like any other. */
    char *start = buffer_of(buffer)->bytes;
    if (buffer->data != start)
        buffer->data = memmove(start, buffer->data, buffer->size);
    put_in_result(result, buffer);
    return true;
}

/* Delivers what the handle has kept, if anything. */
static bool deliver_kept(op *self) {
    if (!handle_unread(self->request.handle))
        return pro__take_kept_end(self);
    if (op_repeats(self))
        pro_op_offer(op_public(self));
    else if (take_buffer(op_public(self), &self->result))
        pro__op_end(self, 0);
    return true;
}

static void start_receive(pro_op *started) {
    op *self = op_of(started);
    if (handle_has_kept_input(self->request.handle) && deliver_kept(self))
        return;
    uint8_t flags = (uint8_t)self->request.args[ARG_CALL_FLAGS].size;
    call_describe(self, CALL_READ)->flags = CALL_POOLED | flags;
    if (list_is_empty(&self->loop->buffers->waiting[WAIT_FOR_POOL - 1]) || flags)
        pro__call_issue(self);
    else
        pro__receive_wait(self);
}

static void start_common_receive(op *self) {
    if (UNLIKELY(handle_has_kept_input(self->request.handle) || self->loop->receives_waiting))
        start_receive(op_public(self));
    else
        call_issue_common(self, CALL_READ, NULL, 0,
                          CALL_POOLED | (unsigned)self->request.args[ARG_CALL_FLAGS].size);
}

static void start_repeating(pro_op *started) {
    const op *self = op_of(started);
    if (!self->paused && !self->calling && !self->buffer_wait)
        start_receive(started);
}

/* The buffer that the call has filled. Otherwise NULL, and `outcome` says why. */
static pro_buffer *filled_buffer(op *self, int64_t *outcome) {
    if (*outcome > (int64_t)self->call.os.size)
        *outcome = -EMSGSIZE;
    if (*outcome > 0 || (*outcome == 0 && moves_datagrams(self)))
        return buffer_filled(self, (size_t)*outcome);
    pro__buffer_detach(&self->call);
    return NULL;
}

/* If not one buffer could be allocated, none will come back either. */
static bool must_wait_for_buffer(const op *self, int64_t outcome) {
    const buffer_pool *pool = &self->loop->buffers->pool;
    return outcome == -ENOBUFS && (pool->lent_bytes || !pool->out_of_memory);
}

OUT_OF_LINE static bool step_without_data(op *self, int64_t outcome) {
    pro_buffer *buffer = filled_buffer(self, &outcome);
    if (buffer) {
        put_in_result(&self->result, buffer);
        pro__op_end(self, 0);
    } else if (!must_wait_for_buffer(self, outcome) ||
               self->call.os.flags & CALL_POOLED_IF_PLENTY) {
        pro__end_empty_read(self, outcome);
    } else if (self->cancel_reason) {
        pro__op_end(self, PRO_ECANCELED);
    } else {
        pro__receive_wait(self);
    }
    return false;
}

static bool receive_step(op *self, int64_t outcome) {
    if (UNLIKELY(outcome <= 0 || (size_t)outcome > self->call.os.size))
        return step_without_data(self, outcome);
    put_in_result(&self->result, buffer_filled(self, (size_t)outcome));
    op_succeed(self);
    return false;
}

static bool repeating_step(op *self, int64_t outcome) {
    pro_handle *handle = self->request.handle;
    pro_buffer *buffer = filled_buffer(self, &outcome);
    bool lacks_buffer = must_wait_for_buffer(self, outcome);
    if (buffer) {
        handle->kept.unread = buffer;
        handle_note_kept_input(handle);
    } else if (!lacks_buffer && outcome != -ECANCELED) {
        handle->kept_error = (uint16_t)-outcome;
        handle->kept_eof = outcome == 0;
    }
    if (self->cancel_reason)
        pro__op_end(self, PRO_ECANCELED);
    else if (lacks_buffer)
        pro__receive_wait(self);
    else
        start_repeating(op_public(self));
    return false;
}

static void cancel_receive(pro_op *cancelled) {
    pro__receive_stop_waiting(op_of(cancelled));
    pro__call_cancel(cancelled);
}

/* A call that is pending can stay: it is refused a buffer while the op is paused. */
static void pause_receive(pro_op *paused) {
    pro__receive_stop_waiting(op_of(paused));
}

pro_request pro_recv(pro_handle *handle) {
    static const core_class kind = {.request = {.name = "recv",
                                                .flags = PRO_CLASS_READS | CLASS_HAS_COMMON_START,
                                                .start = start_receive,
                                                .cancel = cancel_receive},
                                    .step = receive_step,
                                    .start_common = start_common_receive};
    return (pro_request){.kind = &kind.request, .handle = handle};
}

pro_request pro__recv_if_plenty(pro_handle *handle) {
    pro_request request = pro_recv(handle);
    request.args[ARG_CALL_FLAGS].size = CALL_POOLED_IF_PLENTY;
    return request;
}

pro_request pro_recv_each(pro_handle *handle) {
    static const core_class kind = {.request = {.name = "recv_each",
                                                .flags = PRO_CLASS_READS,
                                                .start = start_repeating,
                                                .cancel = cancel_receive,
                                                .take = take_buffer,
                                                .pause = pause_receive},
                                    .step = repeating_step};
    return (pro_request){.kind = &kind.request, .handle = handle};
}
