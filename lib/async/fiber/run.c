/* A fiber as a request. */
#include "async/fiber/fiber.h"
#include "core/awaiting.h"

#include <string.h>

int pro__fiber_run_prepare(pro_op *op) {
    const pro_arg *args = pro_op_request(op)->args;
    const pro_fiber_options *options = args[RUN_OPTIONS].constant;
    fiber_run *run = pro_op_state(op);
    run->deadline.op = op;
    run->stack_size = options ? options->stack_size : 0;
    pro__fiber_copy_name(run->name, options);
    run->context = pro_context_retain(pro_context_current(pro_op_loop(op)));
    return args[RUN_FUNCTION].function ? 0 : PRO_EINVAL;
}

void pro__fiber_run_start(pro_op *op, pro_fiber_fn *function, void *arg) {
    const pro_arg *args = pro_op_request(op)->args;
    fiber_run *run = pro_op_state(op);
    int error = pro__fiber_create(pro_op_loop(op), function, arg, run->stack_size, &run->fiber);
    if (error) {
        finish_with(op, error);
        return;
    }
    memcpy(run->fiber->name, run->name, sizeof run->name);
    run->fiber->user_function = args[RUN_FUNCTION].function;
    run->fiber->parent = args[RUN_PARENT].pointer;
    run->fiber->membership = args[RUN_MEMBERSHIP].pointer;
    run->fiber->deadline = &run->deadline;
    pro__fiber_start(run->fiber, op, run->context);
    run->context = NULL;
}

void pro__fiber_run_cancel(pro_op *op) {
    fiber_run *run = pro_op_state(op);
    if (run->fiber)
        pro__fiber_interrupt(run->fiber);
}

void pro__fiber_run_dispose(pro_op *op) {
    fiber_run *run = pro_op_state(op);
    pro__deadline_leave(&run->deadline);
    pro_context_release(run->context);
    pro_fiber_release(run->fiber);
}

static void start(pro_op *op) {
    const pro_arg *args = pro_op_request(op)->args;
    pro__fiber_run_start(op, (pro_fiber_fn *)args[RUN_FUNCTION].function, args[RUN_ARG].pointer);
}

const pro_class pro__fiber_run_class = {.name = "fiber",
                                        .state_size = sizeof(fiber_run),
                                        .flags = PRO_CLASS_ALWAYS_STARTS | CLASS_HAS_DEADLINE_NODE |
                                                 CLASS_WAITS_FOR_OPS,
                                        .prepare = pro__fiber_run_prepare,
                                        .start = start,
                                        .cancel = pro__fiber_run_cancel,
                                        .dispose = pro__fiber_run_dispose};

pro_request pro_fiber_run(pro_fiber_fn *function, void *arg, const pro_fiber_options *options) {
    pro_request request = {.kind = &pro__fiber_run_class};
    request.args[RUN_FUNCTION].function = (void (*)(void))function;
    request.args[RUN_ARG].pointer = arg;
    request.args[RUN_OPTIONS].constant = options;
    return options && options->timeout ? pro_timeout(request, options->timeout) : request;
}
