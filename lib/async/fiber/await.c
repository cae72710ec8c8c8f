/* Parking a fiber on a request. */
#include "async/fiber/fiber.h"
#include "core/awaiting.h"
#include "core/op.h"

/* How far the search for a deadlock follows ancestors, and joins. Without a bound, building a long
 * chain of either would take quadratic time. */
enum {
    DEADLOCK_SEARCH_STEPS = 64
};

/* Whether `self` must end before `fiber`, or the scope `child`, can. One of them is NULL. */
static bool must_end_before(const pro_fiber *self, const pro_fiber *fiber,
                            const fiber_child *child) {
    for (int step = 0; self && step < DEADLOCK_SEARCH_STEPS; step++, self = self->parent)
        if (self == fiber || (child && self->membership == child))
            return true;
    return false;
}

/* The fiber whose join this one awaits, or NULL. */
static pro_fiber *joined_by(pro_fiber *fiber) {
    const pro_request *awaited = pro_op_request(&fiber->wait);
    bool joins = pro_in_flight(&fiber->wait) && awaited->kind == &pro__fiber_join_class;
    return joins ? awaited->args[JOIN_RETAINED].pointer : NULL;
}

static bool join_would_deadlock(const pro_fiber *self, pro_fiber *target) {
    for (int step = 0; target && step < DEADLOCK_SEARCH_STEPS; step++, target = joined_by(target))
        if (must_end_before(self, target, NULL))
            return true;
    return false;
}

/* Refuses a wait that could never end, and makes `self` the parent of a fiber that it awaits. */
static int check_wait(pro_fiber *self, pro_request *request) {
    if (!self)
        return PRO_ENOFIBER;
    void *target = request->args[JOIN_TARGET].pointer;
    if (request->kind == &pro__fiber_join_class) {
        if (join_would_deadlock(self, target))
            return PRO_EDEADLOCK;
    } else if (request->kind == &pro__scope_join_class) {
        if (must_end_before(self, NULL, target))
            return PRO_EDEADLOCK;
    } else if (pro_request_repeats(*request)) {
        return PRO_EINVAL;
    }
    fiber_run_adopt(request, self, NULL);
    return 0;
}

/* With many connections a fiber's frames have left the cache by the time it runs, and it would miss
 * them one after another. */
__attribute__((always_inline)) static inline void prefetch_next_fiber(const pro_loop *loop) {
    if (!loop->ready.count || loop->ready.first->run != pro__op_deliver)
        return;
    const op *next = CONTAINER_OF(loop->ready.first, op, delivery);
    if (next->handler == pro__fiber_on_awaited)
        continuation_prefetch(&CONTAINER_OF(next, pro_fiber, wait)->continuation);
}

/* The core has restored the context in which the fiber parked, and the result is still in the op.
 */
void pro__fiber_on_awaited(pro_op *awaited, pro_result result, void *fiber) {
    (void)result;
    prefetch_next_fiber(op_of(awaited)->loop);
    fiber_resume(fiber);
}

/* Starts a wait that needs checks, is cancelled from the start, or can ask for the deadline. */
__attribute__((noinline)) static int start_unusual(pro_fiber *self, pro_request *request) {
    int error = check_wait(self, request);
    if (error) {
        pro_request_discard(*request);
        return error;
    }
    error = pro_hold(self->loop, &self->wait, *request, pro__fiber_on_awaited, self);
    if (error)
        return error;
    if (!self->shields)
        deadline_adopt(self->deadline, &self->wait);
    launch_unless_cancelled(&self->wait, fiber_cancellation(self));
    return 0;
}

static bool is_usual(const pro_fiber *self, const pro_class *kind) {
    return self && !self->cancelled && kind && !kind->take &&
           !(kind->flags & (CLASS_HAS_DEADLINE_NODE | CLASS_JOINS));
}

pro_result pro_await(pro_request request) {
    pro_fiber *self = pro__current_fiber;
    /* Whether the loop keeps running is up to the op that stands for the fiber. */
    request.flags |= REQUEST_BACKGROUND | REQUEST_AWAITED;
    int error = is_usual(self, request.kind)
                    ? pro_submit(self->loop, &self->wait, request, pro__fiber_on_awaited, self)
                    : start_unusual(self, &request);
    if (error)
        return (pro_result){.error = error};
    fiber_park(self);
    return op_of(&self->wait)->result;
}

int pro_yield(void) {
    int error = pro_await(pro_nop()).error;
    return error ? error : pro_fiber_cancelled();
}
