/* Parking a fiber on a request. */
#include "async/fiber/fiber.h"

/* How far the search for a deadlock follows ancestors, and joins. Without a bound, building a long
 * chain of either would take quadratic time. */
enum {
    DEADLOCK_SEARCH_STEPS = 64
};

/* Whether `self` must end before `fiber`, or the scope with `tie`, can. One of them is NULL. */
static bool holds_up(const pro_fiber *self, const pro_fiber *fiber, const fiber_tie *tie) {
    for (int step = 0; self && step < DEADLOCK_SEARCH_STEPS; step++, self = self->parent)
        if (self == fiber || (tie && self->through == tie))
            return true;
    return false;
}

static bool join_would_deadlock(const pro_fiber *self, const pro_fiber *target) {
    for (int step = 0; target && step < DEADLOCK_SEARCH_STEPS; step++, target = target->joining)
        if (holds_up(self, target, NULL))
            return true;
    return false;
}

/* Refuses a wait that cannot work, and notes who waits for whom. */
static int admit(pro_fiber *self, pro_request *request) {
    if (!self)
        return PRO_ENOFIBER;
    void *target = request->args[JOIN_TARGET].pointer;
    if (request->kind == &pro__fiber_join_class) {
        if (join_would_deadlock(self, target))
            return PRO_EDEADLOCK;
        self->joining = target;
    } else if (request->kind == &pro__scope_join_class) {
        if (holds_up(self, NULL, target))
            return PRO_EDEADLOCK;
    } else if (pro_request_repeats(*request)) {
        return PRO_EINVAL;
    }
    fiber_run_adopt(request, self, NULL);
    return 0;
}

/* The core has restored the context in which the fiber parked, so that needs no work here. */
void pro__fiber_on_awaited(pro_op *op, pro_result result, void *arg) {
    (void)op;
    pro_fiber *fiber = arg;
    fiber->result = result;
    pro__fiber_resume(fiber);
}

pro_result pro_await(pro_request request) {
    pro_fiber *self = pro__current_fiber;
    int error = admit(self, &request);
    if (error) {
        pro_request_discard(request);
        return (pro_result){.error = error};
    }
    /* Whether the loop keeps running is up to the op that stands for the fiber. */
    int reason = fiber_cancellation(self);
    error = (reason ? pro_hold : pro_submit)(self->loop, &self->wait, pro_background(request),
                                             pro__fiber_on_awaited, self);
    if (error) {
        self->result = (pro_result){.error = error};
    } else {
        if (reason)
            launch_unless_cancelled(&self->wait, reason);
        continuation_leave(&self->continuation, 0);
    }
    self->joining = NULL;
    return self->result;
}

int pro_yield(void) {
    int error = pro_await(pro_nop()).error;
    return error ? error : pro_fiber_cancelled();
}
