/* The life of an op, from pro_submit to its handler. */
#include "core/op.h"
#include "core/context.h"

#include <string.h>

_Static_assert(sizeof(op) <= sizeof(pro_op), "an op fits in its caller's storage");

static bool has_flags(const op *self, unsigned flags) {
    return (self->request.kind->flags & flags) == flags;
}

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

static void timer_fired(wheel_timer *timer) {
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

/* I/O queues. A class's `prepare` and `start` run in a context that has the op's queue, so that the
 * ops and fibers which they make inherit it. The op's handler does not. */

typedef struct queue_scope {
    pro_context *inner; /* NULL if the current context will do, or there is no memory */
    pro_context *outer;
} queue_scope;

/* False if there is no memory. */
static bool enter_queue(const op *self, queue_scope *scope) {
    *scope = (queue_scope){0};
    uint32_t queue = self->request.reserved;
    if (!queue || queue == pro__context_queue(self->loop->context))
        return true;
    scope->inner = pro__context_with_queue(self->loop, self->context, queue);
    if (scope->inner)
        scope->outer = pro_context_swap(self->loop, pro_context_retain(scope->inner));
    return scope->inner;
}

static void leave_queue(pro_loop *loop, queue_scope scope) {
    if (!scope.inner)
        return;
    pro_context_release(pro_context_swap(loop, scope.outer));
    pro__context_recycle(loop, scope.inner);
}

/* A context may come from another loop, which has queues that this one lacks. */
static int choose_queue(op *self) {
    pro_request *request = &self->request;
    bool is_named = request->reserved;
    if (!is_named)
        request->reserved = pro__context_queue(self->context);
    if (request->reserved <= self->loop->last_queue + 1)
        return 0;
    request->reserved = 0;
    /* The common path never looks at the queue, and the others must give the same result. */
    bool ignores_it = request->kind && request->kind->flags & CLASS_HAS_COMMON_START &&
                      request->handle && handle_type(request->handle) == PRO_HANDLE_STREAM_SOCKET;
    return is_named && !ignores_it ? PRO_EINVAL : 0;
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
    if (self->cancel_reason && !has_flags(self, PRO_CLASS_ALWAYS_STARTS)) {
        pro__op_end(self, PRO_ECANCELED);
        return;
    }
    /* It starts even without memory: `prepare` may have taken what only `start` gives back. */
    queue_scope scope;
    enter_queue(self, &scope);
    start_class(self, self->cancel_reason);
    leave_queue(self->loop, scope);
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
    if (has_flags(self, PRO_CLASS_READS))
        return QUEUE_READS;
    return has_flags(self, PRO_CLASS_WRITES) ? QUEUE_WRITES : QUEUE_UNORDERED;
}

/* A write that its backend has kept back can then take the ops behind it along. */
static void mark_as_blocking_others(op *first) {
    if (first->calling && !first->tracked)
        first->call.os.flags |= CALL_BLOCKS_OTHERS;
}

static void launch(op *self) {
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
        launch(self);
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

/* Submitting */

static inline int prepare_state(op *self) {
    const pro_request *request = &self->request;
    if (!request->kind || !request->kind->start ||
        (request->handle ? request->handle->loop != self->loop : has_flags(self, PRO_CLASS_HANDLE)))
        return PRO_EINVAL;
    size_t size = request->kind->state_size;
    if (size) {
        self->state = pro__memory_take(&self->loop->memory, size);
        if (!self->state)
            return PRO_ENOMEM;
        memset(self->state, 0, size);
    }
    return 0;
}

static inline int refusal(const pro_loop *loop, const op *self) {
    if (!loop || !self)
        return PRO_EINVAL;
    if (self->phase != OP_IDLE)
        return PRO_EBUSY;
    if (loop_has_forked(loop))
        return PRO_EFORKED;
    return loop->state == PRO_LOOP_CLOSED ? PRO_ECLOSED : 0;
}

/* An op that is idle has no links and no armed timer, so those need no clearing. */
static inline void initialize(op *self, pro_loop *loop, const pro_request *request,
                              pro_handler *handler, void *arg) {
    self->delivery.run = pro__op_deliver;
    self->paused = false;
    self->cancel_reason = 0;
    self->loop = loop;
    self->handler = handler;
    self->arg = arg;
    self->context = loop->context;
    self->state = NULL;
    self->request = *request;
    self->result = (pro_result){0};
    self->alarm = PRO_FOREVER;
    self->timer.fire = timer_fired;
}

static inline void count_submission(pro_loop *loop, const pro_request *request) {
    loop->ops_submitted++;
    loop->ops_in_flight++;
    loop->foreground_ops += !(request->flags & REQUEST_BACKGROUND);
}

/* `error` is one that has been found already, or 0. */
__attribute__((always_inline)) static inline void prepare(op *self, int error) {
    error = error ? error : prepare_state(self);
    if (error) {
        pro_request_discard(self->request);
        self->request = pro_fail(error);
    }
    self->shielded = has_flags(self, PRO_CLASS_SHIELDED);
    count_submission(self->loop, &self->request);
    if (self->request.handle)
        self->request.handle->library_refs++;
    if (self->request.kind->prepare)
        self->result.error = self->request.kind->prepare(op_public(self));
}

OUT_OF_LINE static void prepare_in_context(op *self) {
    pro_context_retain(self->context);
    queue_scope scope = {0};
    int error = choose_queue(self);
    bool must_start = self->request.kind && has_flags(self, PRO_CLASS_SHIELDED);
    if (!error && !enter_queue(self, &scope) && !must_start)
        error = PRO_ENOMEM;
    prepare(self, error);
    leave_queue(self->loop, scope);
}

__attribute__((always_inline)) static inline int
admit(pro_loop *loop, op *self, const pro_request *request, pro_handler *handler, void *arg) {
    int error = refusal(loop, self);
    if (error) {
        pro_request_discard(*request);
        return error;
    }
    initialize(self, loop, request, handler, arg);
    self->phase = OP_HELD;
    if ((uintptr_t)self->context | request->reserved)
        prepare_in_context(self);
    else
        prepare(self, 0);
    return 0;
}

OUT_OF_LINE static int submit(pro_loop *loop, op *self, const pro_request *request,
                              pro_handler *handler, void *arg) {
    int error = admit(loop, self, request, handler, arg);
    if (!error)
        launch(self);
    return error;
}

static inline handle_queue ordered_queue_for(const pro_class *kind) {
    return (kind->flags & PRO_CLASS_READS) == PRO_CLASS_READS ? QUEUE_READS : QUEUE_WRITES;
}

/* Whether none of the cases that `admit` and `launch` provide for applies. */
static inline bool is_common(const pro_loop *loop, const op *self, const pro_request *request) {
    const pro_handle *handle = request->handle;
    return request->kind && request->kind->flags & CLASS_HAS_COMMON_START &&
           !(request->timeout | request->deadline) && handle && handle->loop == loop &&
           handle->state == HANDLE_OPEN && !handle->layered && !handle->idle &&
           handle_type(handle) == PRO_HANDLE_STREAM_SOCKET &&
           list_is_empty(&handle->queues[ordered_queue_for(request->kind)]) && self &&
           self->phase == OP_IDLE && loop->running && loop->state == PRO_LOOP_OPEN &&
           !loop_is_monitored(loop) && os_is_surely_unforked(&loop->fork_guard);
}

int pro_submit(pro_loop *loop, pro_op *submitted, pro_request request, pro_handler *handler,
               void *arg) {
    op *self = op_of(submitted);
    if (!is_common(loop, self, &request))
        return submit(loop, self, &request, handler, arg);
    handle_queue queue = ordered_queue_for(request.kind);
    request.handle->library_refs++;
    list_append(&request.handle->queues[queue], &self->link);
    count_submission(loop, &request);
    initialize(self, loop, &request, handler, arg);
    self->phase = OP_STARTED;
    self->queue = queue;
    self->shielded = false;
    self->request.deadline = PRO_FOREVER;
    self->started_at = loop->clock;
    if (self->context)
        pro_context_retain(self->context);
    op_class(self)->start_common(self);
    return 0;
}

int pro_hold(pro_loop *loop, pro_op *held, pro_request request, pro_handler *handler, void *arg) {
    int error = admit(loop, op_of(held), &request, handler, arg);
    if (error)
        return error;
    list_append(&loop->held, &op_of(held)->link);
    op_of(held)->started_at = loop_clock(loop);
    return 0;
}

/* Delivering */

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

/* The next in a queue starts here, not when this one finished, so that a long queue whose ops all
 * finish at once takes no stack and still counts against the turn's budget. */
OUT_OF_LINE static void leave_list(op *self) {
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

static inline void deliver_final(op *self) {
    pro_loop *loop = self->loop;
    pro_handle *handle = self->request.handle;
    if (self->queue != QUEUE_NONE && self->link.previous == &self->link)
        list_remove_first(&handle->queues[self->queue]); /* it is alone there */
    else if (self->queue == QUEUE_UNORDERED)
        list_remove(&handle->queues[QUEUE_UNORDERED], &self->link);
    else
        leave_list(self);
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

bool pro_in_flight(const pro_op *asked) {
    return asked && ((const op *)asked)->phase != OP_IDLE;
}
