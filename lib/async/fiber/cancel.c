/* Cancellation and deadlines on their way from parent to child, and the shields that stop them. */
#include "async/fiber/fiber.h"

/* A cancel passes down a tree of fibers by recursion, perhaps on a small stack. Below this depth it
 * goes on from the loop. */
enum {
    MOST_NESTED_CANCELS = 8
};

static void spread(pro_fiber *fiber) {
    fiber->home->cancel_depth++;
    if (!fiber->shields)
        pro_cancel_with(&fiber->wait, fiber->cancelled);
    LIST_FOR_EACH (link, &fiber->ties) {
        fiber_tie *tie = CONTAINER_OF(link, fiber_tie, link);
        if (!tie->sheltered)
            tie->cancel(tie, fiber->cancelled);
    }
    fiber->home->cancel_depth--;
}

static void spread_later(pro_task *task) {
    pro_fiber *fiber = CONTAINER_OF(task, pro_fiber, spread);
    spread(fiber);
    pro_fiber_release(fiber);
}

void pro__fiber_interrupt(pro_fiber *fiber) {
    if (!fiber->op)
        return;
    fiber->cancelled = pro_op_cancelled(fiber->op);
    if (fiber->home->cancel_depth < MOST_NESTED_CANCELS) {
        spread(fiber);
        return;
    }
    fiber->spread.run = spread_later;
    pro_defer(fiber->loop, &pro_fiber_retain(fiber)->spread);
}

void pro_fiber_cancel(pro_fiber *fiber) {
    if (fiber && fiber->op)
        pro_cancel(fiber->op);
}

int pro_fiber_cancelled(void) {
    return pro__current_fiber ? fiber_cancellation(pro__current_fiber) : 0;
}

/* The parent, if its cancellation would reach `fiber`. */
static const pro_fiber *exposed_to(const pro_fiber *fiber) {
    if (!fiber->parent)
        return NULL;
    bool sheltered = fiber->through ? fiber->through->sheltered : fiber->parent->shields > 0;
    return sheltered ? NULL : fiber->parent;
}

pro_time pro_fiber_deadline(void) {
    const pro_fiber *self = pro__current_fiber;
    pro_time earliest = PRO_FOREVER;
    for (const pro_fiber *fiber = self; fiber && !self->shields; fiber = exposed_to(fiber)) {
        pro_time deadline = pro_op_deadline(fiber->op);
        if (deadline < earliest)
            earliest = deadline;
    }
    return earliest;
}

void pro__fiber_drop_shields(pro_fiber *self) {
    self->shields = 0;
    if (!self->shelters)
        return;
    self->shelters = false;
    LIST_FOR_EACH (link, &self->ties)
        CONTAINER_OF(link, fiber_tie, link)->sheltered = false;
    if (self->cancelled)
        spread(self);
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
