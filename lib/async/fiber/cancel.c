/* Cancellation and deadlines on their way from parent to child, and the shields that stop them. */
#include "async/fiber/fiber.h"

/* A cancel passes down a tree of fibers by recursion, perhaps on a small stack. Beyond this depth
 * it continues from a deferred task. */
enum {
    MOST_NESTED_CANCELS = 8
};

static void propagate(pro_fiber *fiber) {
    fiber->shared->cancel_depth++;
    if (!fiber->shields)
        pro_cancel_with(&fiber->wait, fiber->cancelled);
    LIST_FOR_EACH (link, &fiber->children) {
        fiber_child *child = CONTAINER_OF(link, fiber_child, link);
        if (!child->shielded)
            child->cancel(child, fiber->cancelled);
    }
    fiber->shared->cancel_depth--;
}

static void propagate_later(pro_task *task) {
    pro_fiber *fiber = CONTAINER_OF(task, pro_fiber, propagate);
    propagate(fiber);
    pro_fiber_release(fiber);
}

void pro__fiber_interrupt(pro_fiber *fiber) {
    if (!fiber->op)
        return;
    fiber->cancelled = pro_op_cancelled(fiber->op);
    if (fiber->shared->cancel_depth < MOST_NESTED_CANCELS) {
        propagate(fiber);
        return;
    }
    fiber->propagate.run = propagate_later;
    pro_defer(fiber->loop, &pro_fiber_retain(fiber)->propagate);
}

void pro_fiber_cancel(pro_fiber *fiber) {
    if (fiber && fiber->op)
        pro_cancel(fiber->op);
}

int pro_fiber_cancelled(void) {
    return pro__current_fiber ? fiber_cancellation(pro__current_fiber) : 0;
}

pro_time pro_fiber_deadline(void) {
    const pro_fiber *self = pro__current_fiber;
    return self && !self->shields ? pro__deadline_earliest(self->deadline) : PRO_FOREVER;
}

int pro_shield_begin(void) {
    if (!pro__current_fiber)
        return PRO_ENOFIBER;
    pro__current_fiber->shields++;
    return 0;
}

int pro_shield_end(void) {
    pro_fiber *self = pro__current_fiber;
    if (!self)
        return PRO_ENOFIBER;
    if (!self->shields)
        return PRO_EINVAL;
    if (--self->shields == 0)
        pro__fiber_drop_shields(self);
    return 0;
}
