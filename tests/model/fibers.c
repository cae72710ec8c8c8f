/* What fibers do: await actions one by one, fork them in a scope, or read them as a stream. */
#include "world.h"

static pro_result await(pro_request request) {
    pro_result result = pro_await(request);
    on_entry();
    return result;
}

/* The fiber's own cancellation is a cause for that error and no other. */
static void conclude_in_fiber(action *self, pro_result result) {
    self->dependent |= result.error && result.error == pro_fiber_cancelled();
    conclude(self, result);
}

static void await_one(void) {
    pro_request request;
    action *self = draw(false, &request);
    self->doomed |= pro_fiber_cancelled() && self->kind != DO_COMBINE;
    conclude_in_fiber(self, await(request));
}

static void fork_some(void) {
    pro_scope_options options = {.policy = below(3), .timeout = one_in(4) ? short_time() : 0};
    pro_scope *scope;
    CHECK_OK(pro_scope_create(world.loop, &options, &scope));
    action *children[MEMBERS_MAX];
    pro_result results[MEMBERS_MAX];
    size_t count = 1 + below(MEMBERS_MAX);
    world.calling = true;
    for (size_t i = 0; i < count; i++) {
        pro_request request;
        children[i] = draw(false, &request);
        children[i]->dependent = true;
        CHECK_OK(pro_fork(scope, request, &results[i]));
        spoil_arguments(children[i]);
    }
    if (one_in(4))
        pro_scope_cancel(scope);
    world.calling = false;
    await(pro_scope_join(scope));
    RULE(1, NULL, pro_scope_running(scope) == 0);
    pro_scope_destroy(scope);
    for (size_t i = 0; i < count; i++)
        conclude(children[i], results[i]);
}

static void read_a_stream(void) {
    link_state *link = world.links[FIRST_CONNECTION + below(world.link_count - FIRST_CONNECTION)];
    if (!link || !link->ends[1].handle)
        return;
    action *self = new_action(DO_RECV_EACH, &link->ends[1]);
    size_t capacity = 1 + below(3);
    pro_stream *stream;
    CHECK_OK(
        pro_stream_create(world.loop, with_limits(self, request_for(self)), capacity, &stream));
    pro_result result;
    while (!one_in(4) && !(result = await(pro_next(stream))).error) {
        RULE(8, self, pro_stream_depth(stream) <= capacity);
        take_result(self, result);
    }
    self->cancelled = true;
    pro_stream_cancel(stream);
    CHECK_OK(pro_shield_begin());
    while (!(result = await(pro_next(stream))).error)
        take_result(self, result);
    CHECK_OK(pro_shield_end());
    self->at->in->unknown |= world.destroying; /* results may be left in the stream */
    pro_stream_destroy(stream);
    conclude(self, result);
}

pro_result fiber_body(void *arg) {
    action *self = arg;
    on_entry();
    RULE(1, self, self->runs++ == 0);
    while (!world.calm && !world.destroying && !one_in(5) &&
           world.pending_count < 2 * world.pending_limit) {
        uint32_t choice = world.plan->starves ? 2 + below(8) : below(10);
        if (choice == 0)
            fork_some();
        else if (choice == 1)
            read_a_stream();
        else if (choice == 2)
            pro_yield();
        else if (choice == 3)
            maybe_step();
        else
            await_one();
    }
    int reason = pro_fiber_cancelled();
    return reason ? pro_result_of_error(reason) : pro_result_of_number((int64_t)self->serial);
}
