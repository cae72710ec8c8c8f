/* Giving an op's results to its handler, and pausing one that repeats. */
#include "core/op.h"

OUT_OF_LINE static void call_handler(op *self, pro_result result) {
    if (self->handler)
        self->handler(op_public(self), result, self->arg);
    else
        pro_result_release(&result);
}

static bool may_repeat(const op *self) {
    return self->phase == OP_STARTED && !self->paused && !self->cancel_reason;
}

OUT_OF_LINE static void deliver_offer(op *self) {
    pro_result result = {0};
    if (may_repeat(self) && self->request.kind->take(op_public(self), &result)) {
        result.more = true;
        self->loop->context = pro_context_retain(self->context);
        if (self->request.handle)
            handle_note_progress(self->request.handle);
        call_handler(self, result);
    }
    if (may_repeat(self))
        self->request.kind->start(op_public(self));
}

static inline void deliver_final(op *self) {
    pro_loop *loop = self->loop;
    pro_handle *handle = self->request.handle;
    if (self->queue != QUEUE_NONE && self->link.previous == &self->link)
        list_remove_first(&handle->queues[self->queue]); /* it is alone there */
    else if (self->queue == QUEUE_UNORDERED)
        list_remove(&handle->queues[QUEUE_UNORDERED], &self->link);
    else
        pro__op_leave_list(self);
    if (self->request.kind->dispose)
        self->request.kind->dispose(op_public(self));
    if (self->state)
        pro__memory_give(&loop->memory, self->state, self->request.kind->state_size);
    if (handle && handle->idle && !self->result.error)
        pro__idle_restart(handle);
    loop->ops_in_flight--;
    loop->foreground_ops -= !(self->request.flags & REQUEST_BACKGROUND);
    loop->context = self->context;
    self->phase = OP_IDLE;

    if (self->handler)
        self->handler(op_public(self), self->result, self->arg);
    else
        call_handler(self, self->result);
    if (handle)
        handle_unref(handle);
}

void pro__op_deliver(pro_task *task) {
    op *self = CONTAINER_OF(task, op, delivery);
    self->delivery_queued = false;
    self->loop->ready_deliveries--;
    if (self->phase == OP_FINISHED)
        deliver_final(self);
    else
        deliver_offer(self);
}

void pro_pause(pro_op *repeating) {
    op *self = op_of(repeating);
    if (!pro_in_flight(repeating) || !op_repeats(self) || self->paused)
        return;
    bool active = may_repeat(self);
    self->paused = true;
    if (active && self->request.kind->pause)
        self->request.kind->pause(repeating);
}

void pro_resume(pro_op *repeating) {
    op *self = op_of(repeating);
    if (!pro_in_flight(repeating) || !self->paused)
        return;
    self->paused = false;
    if (may_repeat(self))
        self->request.kind->start(repeating);
}
