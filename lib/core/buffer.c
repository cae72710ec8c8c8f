#include "core/buffer.h"
#include "core/call.h"

pro_buffer *pro_buffer_take(pro_loop *loop) {
    pool_buffer *buffer = loop ? pro__pool_take(&loop->pool) : NULL;
    if (!buffer)
        return NULL;
    buffer->loop = loop;
    buffer->receiver = NULL;
    pro_loop_retain(loop);
    return &buffer->lent;
}

void pro__buffer_lend(pool_buffer *buffer, pro_handle *receiver) {
    buffer->loop = receiver->loop;
    buffer->receiver = receiver;
    receiver->buffers_held++;
    receiver->pins++;
}

/* A receive that found the share used up makes no call, and is started again from here. */
static void restart_receive(pro_handle *handle) {
    list_link *first = handle->lanes[LANE_READS].first;
    op *waiting = first ? CONTAINER_OF(first, op, link) : NULL;
    if (waiting && waiting->phase == OP_STARTED && waiting->over_share &&
        !loop_has_forked(handle->loop))
        waiting->request.kind->start(op_public(waiting));
}

void pro_buffer_release(pro_buffer *lent) {
    if (!lent)
        return;
    pool_buffer *buffer = CONTAINER_OF(lent, pool_buffer, lent);
    pro_loop *loop = buffer->loop;
    pro_handle *receiver = buffer->receiver;
    pro__pool_give(&loop->pool, buffer);
    if (loop->starved_count)
        loop_wake_host(loop);
    if (!receiver) {
        pro_loop_release(loop);
        return;
    }
    if (receiver->buffers_held-- == loop->options.buffers_per_handle)
        restart_receive(receiver);
    handle_unpin(receiver);
}

void pro__receiver_starve(op *self) {
    list_append(&self->loop->starved, &self->call.link);
    self->loop->starved_count++;
    self->starved = true;
}

void pro__receiver_unstarve(op *self) {
    if (!self->starved)
        return;
    list_remove(&self->loop->starved, &self->call.link);
    self->loop->starved_count--;
    self->starved = false;
}

/* Each gets one try, since it may go straight back to the end of the line. */
void pro__receivers_retry(pro_loop *loop) {
    for (size_t left = loop->starved_count; left && pool_can_supply(&loop->pool); left--) {
        op *next = CONTAINER_OF(loop->starved.first, op, call.link);
        pro__receiver_unstarve(next);
        pro__call_issue(next);
    }
}
