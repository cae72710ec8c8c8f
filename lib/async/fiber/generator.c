/* Asynchronous generators: a fiber as a repeating request. Each emit is an op that ends when the
 * core takes its item, so items wait on their fibers' stacks and there is no queue to bound. */
#include "async/fiber/fiber.h"

#include <proactor/coroutine.h>

typedef struct generator {
    fiber_run run; /* first, for the hooks in run.c */
    list emissions;
} generator;

typedef struct emission {
    list_link link;
    pro_op *op;
    pro_op *generator_op;
    pro_result item;
} emission;

static pro_result generate(void *arg) {
    const pro_arg *args = pro_op_request(arg)->args;
    pro__current_fiber->generator = arg;
    pro__current_fiber->success_code = PRO_EOF;
    pro_result end = ((pro_fiber_fn *)args[RUN_FUNCTION].function)(args[RUN_ARG].pointer);
    pro_result_release(&end);
    return end;
}

static void start_generator(pro_op *op) {
    generator *self = pro_op_state(op);
    if (!self->run.fiber) {
        pro__fiber_run_start(op, generate, op);
    } else if (!list_is_empty(&self->emissions)) {
        pro_op_offer(op);
    }
}

static emission *next_emission(pro_op *op) {
    list_link *link = list_pop(&((generator *)pro_op_state(op))->emissions);
    return link ? CONTAINER_OF(link, emission, link) : NULL;
}

static bool take_item(pro_op *op, pro_result *result) {
    emission *next = next_emission(op);
    if (!next)
        return false;
    *result = next->item;
    pro_op_finish(next->op, (pro_result){0});
    return true;
}

/* Nothing will be taken any more, so even an emit behind a shield has to end. */
static void cancel_generator(pro_op *op) {
    for (emission *next = next_emission(op); next; next = next_emission(op))
        finish_with(next->op, pro_op_cancelled(op));
    pro__fiber_run_cancel(op);
}

const pro_class pro__generator_class = {.name = "generator",
                                        .state_size = sizeof(generator),
                                        .flags = PRO_CLASS_ALWAYS_STARTS | CLASS_HAS_DEADLINE_NODE,
                                        .prepare = pro__fiber_run_prepare,
                                        .start = start_generator,
                                        .cancel = cancel_generator,
                                        .dispose = pro__fiber_run_dispose,
                                        .take = take_item};

pro_request pro_generate(pro_fiber_fn *function, void *arg, const pro_fiber_options *options) {
    pro_request request = pro_fiber_run(function, arg, options);
    request.kind = &pro__generator_class;
    return request;
}

static void start_emit(pro_op *op) {
    emission *self = pro_op_request(op)->args[0].pointer;
    int reason = pro_op_cancelled(self->generator_op);
    if (reason) {
        finish_with(op, reason);
        return;
    }
    self->op = op;
    list_append(&((generator *)pro_op_state(self->generator_op))->emissions, &self->link);
    pro_op_offer(self->generator_op);
}

static void cancel_emit(pro_op *op) {
    emission *self = pro_op_request(op)->args[0].pointer;
    list_remove(&((generator *)pro_op_state(self->generator_op))->emissions, &self->link);
    finish_with(op, PRO_ECANCELED);
}

static const pro_class emit_class = {.name = "emit", .start = start_emit, .cancel = cancel_emit};

int pro_emit(pro_result item) {
    emission self = {.generator_op = pro__current_fiber ? pro__current_fiber->generator : NULL,
                     .item = item};
    int error = pro__current_fiber ? PRO_EINVAL : PRO_ENOFIBER;
    if (self.generator_op && !item.error)
        error = pro_await((pro_request){.kind = &emit_class, .args[0].pointer = &self}).error;
    if (error)
        pro_result_release(&item);
    return error;
}
