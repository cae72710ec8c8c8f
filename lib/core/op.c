/* The life of an op from its launch to its end: order, deadlines and cancelling. submit.c comes
 * before it, and deliver.c after. */
#include "core/op.h"
#include "core/queue_scope.h"

_Static_assert(sizeof(op) <= sizeof(pro_op), "an op fits in its caller's storage");

static list *list_of(op *self) {
    if (self->queue != QUEUE_NONE)
        return &self->request.handle->queues[self->queue];
    return &self->loop->ops;
}

static void queue_delivery(op *self) {
    if (self->delivery_queued)
        return;
    self->loop->ready_deliveries++;
    self->delivery_queued = true;
    loop_make_ready(self->loop, &self->delivery);
}

/* Finishing */

void pro__op_end(op *self, int error) {
    if (error == PRO_ECANCELED) {
        error = self->cancel_reason ? self->cancel_reason : error;
        self->result.native = 0;
    }
    self->result.error = error;
    self->phase = OP_FINISHED;
    if (wheel_is_armed(&self->timer))
        pro__wheel_disarm(&self->loop->timers, &self->timer);
    queue_delivery(self);
}

void pro__op_end_native(op *self, int64_t outcome) {
    self->result.native = outcome < 0 ? (int)-outcome : 0;
    pro__op_end(self, outcome < 0 ? pro_error_from_native((int)-outcome) : 0);
}

void pro_op_finish(pro_op *finished, pro_result result) {
    op *self = op_of(finished);
    self->result = result;
    self->result.more = false;
    pro__op_end(self, result.error);
}

void pro_op_offer(pro_op *repeating) {
    queue_delivery(op_of(repeating));
}

/* Deadlines and alarms */

static void arm_timer(op *self) {
    pro_time deadline = self->request.deadline;
    pro__wheel_arm(&self->loop->timers, &self->timer,
                   self->alarm < deadline ? self->alarm : deadline);
    loop_wake_host(self->loop);
}

void pro__op_timer_fired(wheel_timer *timer) {
    op *self = CONTAINER_OF(timer, op, timer);
    if (self->request.deadline < self->alarm) {
        pro_cancel_with(op_public(self), PRO_ETIMEDOUT);
    } else {
        pro__op_set_alarm(self, PRO_FOREVER);
        op_class(self)->alarm(self);
    }
}

void pro__op_set_alarm(op *self, pro_time instant) {
    self->alarm = instant;
    arm_timer(self);
}

void pro_set_deadline(pro_op *limited, pro_time deadline) {
    op *self = op_of(limited);
    if (!pro_in_flight(limited) || self->phase == OP_FINISHED || self->cancel_reason ||
        self->shielded)
        return;
    self->request.deadline = deadline ? deadline : -1;
    if (self->phase == OP_HELD)
        self->request.timeout = 0;
    else
        arm_timer(self);
    if (self->reports_deadline)
        self->loop->on_deadline_moved(limited);
}

/* Turns the request's limits into one deadline. False if that has passed. */
static bool start_clock(op *self) {
    pro_request *request = &self->request;
    if ((!request->timeout && !request->deadline) || self->shielded) {
        request->deadline = PRO_FOREVER;
        return true;
    }
    pro_time now = backend_now();
    pro_time by_timeout = request->timeout ? time_after(now, request->timeout) : PRO_FOREVER;
    if (!request->deadline || by_timeout < request->deadline)
        request->deadline = by_timeout;
    request->timeout = 0;
    if (request->deadline <= now)
        return false;
    arm_timer(self);
    return true;
}

/* Starting and cancelling */

static void stop_started(op *self) {
    if (self->request.kind->cancel)
        self->request.kind->cancel(op_public(self));
    else
        pro__op_end(self, PRO_ECANCELED);
}

static inline void start_class(op *self, bool was_cancelled) {
    const pro_class *kind = self->request.kind;
    self->phase = OP_STARTED;
    kind->start(op_public(self));
    if (self->phase != OP_STARTED)
        return;
    if (was_cancelled)
        stop_started(self);
    else if (kind->pause && self->paused)
        kind->pause(op_public(self));
}

OUT_OF_LINE static void start_unusual(op *self) {
    if (self->cancel_reason && !op_has_flags(self, PRO_CLASS_ALWAYS_STARTS)) {
        pro__op_end(self, PRO_ECANCELED);
        return;
    }
    /* It starts even without memory: `prepare` may have taken what only `start` gives back. */
    queue_scope scope;
    queue_scope_enter(self, &scope);
    start_class(self, self->cancel_reason);
    queue_scope_leave(self->loop, scope);
}

static void start(op *self) {
    if (UNLIKELY((uint32_t)self->cancel_reason | self->request.reserved))
        start_unusual(self);
    else
        start_class(self, false);
}

static handle_queue queue_for(const op *self) {
    const pro_handle *handle = self->request.handle;
    if (!handle || handle->state != HANDLE_OPEN)
        return QUEUE_NONE;
    if (op_has_flags(self, PRO_CLASS_READS))
        return QUEUE_READS;
    return op_has_flags(self, PRO_CLASS_WRITES) ? QUEUE_WRITES : QUEUE_UNORDERED;
}

/* A write that its backend has kept back can then take the ops behind it along. */
static void mark_as_blocking_others(op *first) {
    if (first->calling && !first->tracked)
        first->call.os.flags |= CALL_BLOCKS_OTHERS;
}

void pro__op_launch(op *self) {
    pro_handle *handle = self->request.handle;
    self->queue = queue_for(self);
    if (self->queue != QUEUE_NONE && handle->idle && !handle_has_ops(handle))
        pro__idle_restart(handle);
    list *ops = list_of(self);
    list_append(ops, &self->link);
    self->phase = OP_QUEUED;

    bool in_time = start_clock(self);
    self->started_at = loop_is_monitored(self->loop) ? self->loop->monitoring->launch(self)
                                                     : loop_clock(self->loop);
    bool closed = self->loop->state != PRO_LOOP_OPEN || (handle && self->queue == QUEUE_NONE);
    if ((closed || !in_time) && !self->cancel_reason && !self->shielded)
        self->cancel_reason = closed ? PRO_ECLOSED : PRO_ETIMEDOUT;

    if (self->result.error)
        pro__op_end(self, handle && self->queue == QUEUE_NONE ? PRO_ECLOSED : self->result.error);
    else if (self->cancel_reason || !queue_is_ordered(self->queue) || ops->first == &self->link)
        start(self);
    else
        mark_as_blocking_others(CONTAINER_OF(ops->first, op, link));
}

void pro_launch(pro_op *held) {
    op *self = op_of(held);
    if (self && self->phase == OP_HELD) {
        list_remove(&self->loop->held, &self->link);
        pro__op_launch(self);
    }
}

void pro_cancel_with(pro_op *cancelled, int reason) {
    op *self = op_of(cancelled);
    if (!pro_in_flight(cancelled) || self->phase == OP_FINISHED || self->cancel_reason ||
        loop_has_forked(self->loop))
        return;
    if (!self->shielded) {
        self->cancel_reason = reason ? reason : PRO_ECANCELED;
        pro__wheel_disarm(&self->loop->timers, &self->timer);
    }
    if (self->phase == OP_HELD)
        pro_launch(cancelled);
    else if (self->cancel_reason && self->phase == OP_QUEUED)
        start(self);
    else if (self->cancel_reason)
        stop_started(self);
}

void pro_cancel(pro_op *cancelled) {
    pro_cancel_with(cancelled, PRO_ECANCELED);
}

/* An op leaves its list only when it is delivered, so no cancel disturbs the walk. */
void pro__ops_cancel(list *ops, int reason) {
    for (list_link *link = ops->first; link; link = link->next)
        pro_cancel_with(op_public(CONTAINER_OF(link, op, link)), reason);
}

void pro__op_attach(op *self, pro_handle *handle) {
    list_remove(list_of(self), &self->link);
    self->request.handle = handle;
    self->queue = QUEUE_UNORDERED;
    handle->library_refs++;
    list_append(list_of(self), &self->link);
}

/* The next in a queue starts here, not when this one finished, so that a long queue whose ops all
 * finish at once takes no stack and still counts against the turn's budget. */
void pro__op_leave_list(op *self) {
    list *ops = list_of(self);
    bool led_queue = queue_is_ordered(self->queue) && ops->first == &self->link;
    list behind = {self->link.next};
    list_remove(ops, &self->link);
    if (self->result.error && self->result.bytes && self->queue == QUEUE_WRITES)
        pro__ops_cancel(&behind, PRO_EABORTED);
    if (!led_queue || list_is_empty(ops))
        return;
    op *next = CONTAINER_OF(ops->first, op, link);
    if (op_may_start(next))
        start(next);
    else if (next->phase == OP_QUEUED)
        pro_cancel_with(op_public(next), PRO_ETIMEDOUT);
}

bool pro_in_flight(const pro_op *asked) {
    return asked && ((const op *)asked)->phase != OP_IDLE;
}
