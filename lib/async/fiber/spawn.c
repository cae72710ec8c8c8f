/* Fibers that run on their own, and joining them. */
#include "async/fiber/fiber.h"

static pro_fiber *fiber_of_child(fiber_child *child) {
    return CONTAINER_OF(child, pro_fiber, spawned.as_child);
}

static void cancel_child(fiber_child *child, int reason) {
    pro_cancel_with(&fiber_of_child(child)->own_op, reason);
}

static void on_parent_returned(fiber_child *child, int error) {
    if (error || fiber_of_child(child)->spawned.background)
        cancel_child(child, PRO_ECANCELED);
}

static void start_spawned(pro_op *op) {
    pro__fiber_start(CONTAINER_OF(op, pro_fiber, own_op), op,
                     pro_context_retain(pro_context_current(pro_op_loop(op))));
}

static void cancel_spawned(pro_op *op) {
    pro__fiber_interrupt(CONTAINER_OF(op, pro_fiber, own_op));
}

const pro_class pro__fiber_spawned_class = {.name = "fiber",
                                            .flags = PRO_CLASS_ALWAYS_STARTS,
                                            .start = start_spawned,
                                            .cancel = cancel_spawned};

static void finish_joins(pro_fiber *fiber) {
    fiber_spawned *spawned = &fiber->spawned;
    if (!spawned->joinable || !spawned->joiners.first)
        return;
    spawned->claimed = true;
    joiners_finish(&spawned->joiners, &fiber->result);
}

static void on_ended(pro_op *op, pro_result result, void *arg) {
    (void)op;
    pro_fiber *fiber = arg;
    fiber->result = result;
    fiber->spawned.joinable = true;
    finish_joins(fiber);
    pro__fiber_remove_child(&fiber->spawned.as_child);
    pro_fiber_release(fiber);
}

static int launch(pro_fiber *fiber, const pro_fiber_options *options) {
    fiber_spawned *spawned = &fiber->spawned;
    pro__fiber_copy_name(fiber->name, options);
    spawned->on_error = options->on_error;
    spawned->on_error_arg = options->on_error_arg;
    spawned->background = options->background;
    spawned->as_child.cancel = cancel_child;
    spawned->as_child.parent_returned = on_parent_returned;
    int reason = options->detached ? 0 : pro__fiber_add_child(fiber->loop, &spawned->as_child);
    fiber->parent = spawned->as_child.parent;
    fiber->membership = &spawned->as_child;
    fiber->deadline = &spawned->as_child.deadline;
    fiber->deadline->op = &fiber->own_op;

    pro_request request = {.kind = &pro__fiber_spawned_class, .args[0].pointer = fiber->deadline};
    if (options->timeout)
        request = pro_timeout(request, options->timeout);
    if (options->background || fiber->parent)
        request = pro_background(request);
    int error = pro_submit(fiber->loop, &fiber->own_op, request, on_ended, fiber);
    if (error) {
        pro__fiber_remove_child(&spawned->as_child);
        pro_fiber_release(fiber);
    } else if (reason) {
        pro_cancel_with(&fiber->own_op, reason);
    }
    return error;
}

int pro_spawn(pro_loop *loop, pro_fiber_fn *function, void *arg, const pro_fiber_options *options,
              pro_fiber **fiber) {
    static const pro_fiber_options defaults = {0};
    if (fiber)
        *fiber = NULL;
    if (!loop || !function)
        return PRO_EINVAL;
    if (pro_loop_state_of(loop) == PRO_LOOP_CLOSED)
        return PRO_ECLOSED;
    if (!options)
        options = &defaults;
    pro_fiber *created = NULL;
    int error = pro__fiber_create(loop, function, arg, options->stack_size, &created);
    if (!error)
        error = launch(created, options);
    if (!error && fiber)
        *fiber = pro_fiber_retain(created);
    return error;
}

static int prepare_join(pro_op *op) {
    pro_arg *args = pro_op_request(op)->args;
    pro_fiber *fiber = args[JOIN_TARGET].pointer;
    if (!fiber || fiber->loop != pro_op_loop(op) || fiber->membership != &fiber->spawned.as_child)
        return PRO_EINVAL;
    args[JOIN_RETAINED].pointer = pro_fiber_retain(fiber);
    return 0;
}

static void start_join(pro_op *op) {
    pro_fiber *fiber = pro_op_request(op)->args[JOIN_TARGET].pointer;
    joiners_append(&fiber->spawned.joiners, op);
    finish_joins(fiber);
}

static void dispose_join(pro_op *op) {
    pro_fiber_release(pro_op_request(op)->args[JOIN_RETAINED].pointer);
}

const pro_class pro__fiber_join_class = {.name = "join",
                                         .flags = PRO_CLASS_SHIELDED | CLASS_JOINS,
                                         .prepare = prepare_join,
                                         .start = start_join,
                                         .dispose = dispose_join};

pro_request pro_join(pro_fiber *fiber) {
    return (pro_request){.kind = &pro__fiber_join_class, .args[JOIN_TARGET].pointer = fiber};
}
