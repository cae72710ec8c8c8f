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

pro_time pro_fiber_deadline(void) {
    const pro_fiber *self = pro__current_fiber;
    return self && !self->shields ? pro__deadline_earliest(self->deadline) : PRO_FOREVER;
}

static fiber_tie *tie_of(list_link *link) {
    return CONTAINER_OF(link, fiber_tie, link);
}

/* It searches from the end, so that the older children cost nothing. */
static list_link *first_sheltered(const list *ties) {
    list_link *found = NULL;
    list_link *link = ties->first ? ties->first->previous : NULL;
    for (; found != ties->first && tie_of(link)->sheltered; link = link->previous)
        found = link;
    return found;
}

void pro__fiber_drop_shields(pro_fiber *self) {
    self->shields = 0;
    for (list_link *link = first_sheltered(&self->ties); link; link = link->next) {
        fiber_tie *tie = tie_of(link);
        tie->sheltered = false;
        pro__deadline_set_parent(&tie->deadline, self->deadline);
        if (self->cancelled)
            tie->cancel(tie, self->cancelled);
    }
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
