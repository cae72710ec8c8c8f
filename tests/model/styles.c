/* Submitting an action to a handler, a future or a spawned fiber, and cancelling it there. */
#include "world.h"

#include <stdlib.h>

static void on_result(pro_op *op, pro_result result, void *arg) {
    action *self = arg;
    on_entry();
    RULE(1, self, op == self->op && pro_in_flight(op) == result.more);
    if (result.more) {
        take_result(self, result);
    } else {
        /* The op is ours again: it is freed at once, or serves the next action as it is. */
        if (world.spare_op || one_in(2))
            free(op);
        else
            world.spare_op = op;
        pro_fiber_release(self->fiber);
        conclude(self, result);
    }
    maybe_step();
}

static void submit(action *self, pro_request request) {
    self->op = world.spare_op ? world.spare_op : calloc(1, sizeof *self->op);
    world.spare_op = NULL;
    RULE(1, self, pro_submit(world.loop, self->op, request, on_result, self) == 0);
    RULE(1, self, pro_in_flight(self->op));
}

void submit_directly(action *self, pro_request request) {
    self->direct = true;
    self->background = one_in(16);
    submit(self, self->background ? pro_background(request) : request);
    spoil_arguments(self);
}

static pro_result pass_on(pro_result result, void *arg) {
    (void)arg;
    on_entry();
    return result;
}

static pro_future *pass_on_later(pro_result result, void *arg) {
    return pro_future_ready(world.loop, pass_on(result, arg));
}

static void pass_by(void *arg) {
    (void)arg;
    on_entry();
}

/* The future of `request`, behind links that must change nothing. */
static pro_future *chain(action *self, pro_request request) {
    pro_future *future = pro_async(world.loop, request);
    spoil_arguments(self);
    for (uint32_t link; (link = below(10)) < 5; world.operations++) {
        if (link == 0) {
            future = pro_map(future, pass_on, NULL);
        } else if (link == 1) {
            future = pro_then(future, pass_on_later, NULL);
        } else if (link == 2) {
            future = pro_recover(future, pass_on_later, NULL);
        } else if (link == 3) {
            future = pro_finally(future, pass_by, NULL);
        } else {
            pro_time timeout = short_time();
            pro_time deadline = pro_now() + timeout;
            self->deadline = deadline < self->deadline ? deadline : self->deadline;
            self->expires = true;
            future = pro_future_timeout(future, timeout);
        }
    }
    return future;
}

static void on_settled(pro_future *future, pro_result seen, void *arg) {
    action *self = arg;
    on_entry();
    pro_result result = pro_future_take(future);
    RULE(1, self, future == self->future && result.error == seen.error);
    pro_future_release(future);
    conclude(self, result);
    maybe_step();
}

static void spawn(void) {
    action *self = new_action(DO_FIBER, NULL);
    pro_fiber_options options = {.detached = one_in(2)};
    self->dependent = pro_fiber_self() && !options.detached;
    if (one_in(4)) {
        options.timeout = short_time();
        self->deadline = pro_now() + options.timeout;
    }
    CHECK_OK(pro_spawn(world.loop, fiber_body, self, &options, &self->fiber));
    submit(self, pro_join(self->fiber));
}

void submit_any(void) {
    uint32_t style = world.destroying || world.plan->starves ? 0 : below(32);
    if (style == 31) {
        spawn();
        return;
    }
    pro_request request;
    action *self = draw(style < 22, &request);
    if (style < 22) {
        submit_directly(self, request);
    } else if (style < 26) {
        submit(self, pro_future_consume(chain(self, request)));
    } else {
        self->future = chain(self, request);
        CHECK_OK(pro_future_listen(self->future, on_settled, self));
    }
}

void cancel_action(action *self) {
    if (self->fiber)
        pro_fiber_cancel(self->fiber);
    else if (self->future)
        pro_future_cancel(self->future);
    else if (self->op)
        pro_cancel(self->op);
    else
        return;
    self->cancelled = true;
    world.operations++;
}
