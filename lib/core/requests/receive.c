/* Receiving into pool buffers. Everything received goes through the handle's undelivered list. */
#include "core/buffer.h"
#include "core/requests/requests.h"

#include <proactor/io.h>

#include <string.h>

static pool_buffer *first_undelivered(const pro_handle *handle) {
    list_link *first = handle->undelivered.first;
    return first && handle_type(handle) != PRO_HANDLE_LISTENER
               ? CONTAINER_OF(first, pool_buffer, link)
               : NULL;
}

bool pro__take_undelivered(op *self, const pro_iovec *pieces, size_t count) {
    pro_handle *handle = self->request.handle;
    if (!first_undelivered(handle))
        return false;
    size_t filled = 0; /* of the first piece */
    for (pool_buffer *buffer; (buffer = first_undelivered(handle));) {
        pro_buffer *source = &buffer->lent;
        while (count && source->size) {
            size_t room = pieces->size - filled;
            size_t size = source->size < room ? source->size : room;
            if (size)
                memcpy((char *)pieces->data + filled, source->data, size);
            source->data += size;
            source->size -= size;
            self->result.bytes += size;
            filled += size;
            if (filled == pieces->size) {
                pieces++;
                count--;
                filled = 0;
            }
        }
        if (moves_datagrams(self))
            pro__op_end(self, source->size ? PRO_EMSGSIZE : 0);
        else if (source->size)
            break;
        list_remove(&handle->undelivered, &buffer->link);
        pro_buffer_release(source);
        if (self->phase == OP_FINISHED)
            break;
    }
    return true;
}

bool pro__take_undelivered_end(op *self) {
    pro_handle *handle = self->request.handle;
    int end = handle->undelivered_end;
    handle->undelivered_end = 0;
    if (end)
        pro__end_empty_read(self, end == END_OF_STREAM ? 0 : end);
    return end;
}

static bool take_buffer(pro_op *receiving, pro_result *result) {
    pro_handle *handle = op_of(receiving)->request.handle;
    pool_buffer *buffer = first_undelivered(handle);
    if (!buffer)
        return false;
    list_remove(&handle->undelivered, &buffer->link);
    /* What reads have left of it moves down, so that it is a buffer like any other. */
    if (buffer->lent.data != buffer->bytes)
        buffer->lent.data = memmove(buffer->bytes, buffer->lent.data, buffer->lent.size);
    result->type = PRO_VALUE_BUFFER;
    result->buffer = &buffer->lent;
    result->bytes = buffer->lent.size;
    return true;
}

/* Hands over what has arrived, if anything has. */
static bool hand_over(op *self) {
    if (!first_undelivered(self->request.handle))
        return pro__take_undelivered_end(self);
    if (op_repeats(self))
        pro_op_offer(op_public(self));
    else if (take_buffer(op_public(self), &self->result))
        pro__op_end(self, 0);
    return true;
}

static void start_receive(pro_op *started) {
    op *self = op_of(started);
    self->over_share = false;
    if (self->paused || hand_over(self) || self->calling || self->starved)
        return;
    size_t share = buffer_share_left(self->request.handle) * self->loop->pool.buffer_size;
    if (!share) {
        self->over_share = true;
        return;
    }
    os_call *call = call_describe(self, CALL_READ_POOLED);
    if (op_repeats(self) && os_is_socket(call->descriptor)) {
        call->flags = CALL_REPEATS;
        call->size = share < CALL_SIZE_MAX ? share : CALL_SIZE_MAX;
    }
    if (self->loop->starved_count)
        pro__receiver_starve(self);
    else
        pro__call_issue(self);
}

/* Files the outcome of a call with the handle. */
static void note_outcome(op *self, int64_t outcome) {
    pro_handle *handle = self->request.handle;
    buffer_pool *pool = &self->loop->pool;
    pool_buffer *buffer = self->call.os.data;
    self->call.os.data = NULL;
    if (outcome > (int64_t)pool->buffer_size)
        outcome = -EMSGSIZE;
    if (buffer && (outcome > 0 || (outcome == 0 && moves_datagrams(self)))) {
        buffer->lent.size = (size_t)outcome;
        pro__buffer_lend(buffer, handle);
        handle_keep_input(handle, &buffer->link);
        return;
    }
    if (buffer)
        pro__pool_give(pool, buffer);
    if (outcome == -ENOBUFS && pool->count) {
        if (!self->cancel_reason)
            pro__receiver_starve(self);
    } else if (outcome != -ECANCELED) { /* an ENOBUFS here means that not one could be allocated */
        handle->undelivered_end = (int16_t)(outcome ? outcome : END_OF_STREAM);
    }
}

static bool receive_step(op *self, int64_t outcome) {
    note_outcome(self, outcome);
    if (self->calling) {
        pro_op_offer(op_public(self));
        if (!buffer_share_left(self->request.handle))
            pro__call_stop(self);
    } else if (!self->cancel_reason) {
        start_receive(op_public(self));
    } else if (op_repeats(self) || !hand_over(self)) {
        pro__op_end(self, PRO_ECANCELED);
    }
    return false;
}

static void cancel_receive(pro_op *cancelled) {
    op_of(cancelled)->over_share = false;
    pro__receiver_unstarve(op_of(cancelled));
    pro__call_cancel(cancelled);
}

/* Datagrams wait in the kernel, which remembers their senders. */
static void pause_receive(pro_op *paused) {
    if (moves_datagrams(op_of(paused)))
        pro__call_stop(op_of(paused));
}

pro_request pro_recv(pro_handle *handle) {
    static const core_class kind = {.request = {.name = "recv",
                                                .flags = PRO_CLASS_READS,
                                                .start = start_receive,
                                                .cancel = cancel_receive},
                                    .step = receive_step};
    return (pro_request){.kind = &kind.request, .handle = handle};
}

pro_request pro_recv_each(pro_handle *handle) {
    static const core_class kind = {.request = {.name = "recv_each",
                                                .flags = PRO_CLASS_READS,
                                                .start = start_receive,
                                                .cancel = cancel_receive,
                                                .take = take_buffer,
                                                .pause = pause_receive},
                                    .step = receive_step};
    return (pro_request){.kind = &kind.request, .handle = handle};
}
