/* Taking a request into an op: checking it, preparing it, and the short cut for the common case. */
#include "core/op.h"
#include "core/queue_scope.h"

#include <string.h>

static inline int prepare_state(op *self) {
    const pro_request *request = &self->request;
    if (!request->kind || !request->kind->start ||
        (request->handle ? request->handle->loop != self->loop
                         : op_has_flags(self, PRO_CLASS_HANDLE)))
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
    self->timer.fire = pro__op_timer_fired;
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
    self->shielded = op_has_flags(self, PRO_CLASS_SHIELDED);
    count_submission(self->loop, &self->request);
    if (self->request.handle)
        self->request.handle->library_refs++;
    if (self->request.kind->prepare)
        self->result.error = self->request.kind->prepare(op_public(self));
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

OUT_OF_LINE static void prepare_in_context(op *self) {
    pro_context_retain(self->context);
    queue_scope scope = {0};
    int error = choose_queue(self);
    bool must_start = self->request.kind && op_has_flags(self, PRO_CLASS_SHIELDED);
    if (!error && !queue_scope_enter(self, &scope) && !must_start)
        error = PRO_ENOMEM;
    prepare(self, error);
    queue_scope_leave(self->loop, scope);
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
        pro__op_launch(self);
    return error;
}

static inline handle_queue ordered_queue_for(const pro_class *kind) {
    return (kind->flags & PRO_CLASS_READS) == PRO_CLASS_READS ? QUEUE_READS : QUEUE_WRITES;
}

/* Whether none of the cases that `admit` and pro__op_launch provide for applies. */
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
