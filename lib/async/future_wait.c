/* A future as a request. */
#include "futures.h"

typedef enum wait_mode {
    WAIT_TAKE,
    WAIT_SHARE,
    WAIT_CONSUME
} wait_mode;

typedef struct future_wait {
    future_waiter waiter;
    pro_task cancelling; /* has `run` set while it is queued */
    pro_op *op;
    pro_future *future;
    wait_mode mode;
} future_wait;

static void deliver(future_wait *wait) {
    pro_op_finish(wait->op, wait->mode == WAIT_SHARE ? pro__future_share(wait->future)
                                                     : pro_future_take(wait->future));
}

static void on_settled(future_waiter *waiter, pro_future *settled) {
    (void)settled;
    future_wait *wait = CONTAINER_OF(waiter, future_wait, waiter);
    if (!wait->cancelling.run)
        deliver(wait);
}

static int prepare_wait(pro_op *op) {
    future_wait *wait = pro_op_state(op);
    const pro_arg *args = pro_op_request(op)->args;
    pro_future *future = args[0].pointer;
    if (!future)
        return PRO_EINVAL;
    *wait = (future_wait){.waiter.notify = on_settled, .op = op, .mode = (wait_mode)args[1].number};
    wait->future = wait->mode == WAIT_CONSUME ? future : pro_future_retain(future);
    return future->loop && future->loop != pro_op_loop(op) ? PRO_EINVAL : 0;
}

static void start_wait(pro_op *op) {
    future_wait *wait = pro_op_state(op);
    pro_future *future = wait->future;
    if (future->stage == FUTURE_SETTLED && list_is_empty(&future->waiters))
        deliver(wait);
    else
        future_add_waiter(future, &wait->waiter);
}

static void cancel_wait(pro_op *op) {
    future_wait *wait = pro_op_state(op);
    list_remove(&wait->future->waiters, &wait->waiter.link);
    finish_with(op, PRO_ECANCELED);
}

static void cancel_consumed(pro_task *task) {
    future_wait *wait = CONTAINER_OF(task, future_wait, cancelling);
    task->run = NULL;
    if (list_is_linked(&wait->waiter.link))
        pro__future_cancel(wait->future, pro_op_cancelled(wait->op), CANCEL_SOURCE);
    else
        deliver(wait);
}

/* From a task, because futures that consume futures can nest deeper than any stack. */
static void cancel_consume(pro_op *op) {
    future_wait *wait = pro_op_state(op);
    if (!list_is_linked(&wait->waiter.link))
        return;
    wait->cancelling.run = cancel_consumed;
    pro_defer(pro_op_loop(op), &wait->cancelling);
}

static void dispose_wait(pro_op *op) {
    future_wait *wait = pro_op_state(op);
    pro_future_release(wait->future);
}

static void discard_consume(const pro_request *request) {
    pro_future *future = request->args[0].pointer;
    pro_future_cancel(future);
    pro_future_release(future);
}

static const pro_class wait_class = {.name = "future_wait",
                                     .state_size = sizeof(future_wait),
                                     .prepare = prepare_wait,
                                     .start = start_wait,
                                     .cancel = cancel_wait,
                                     .dispose = dispose_wait};

static const pro_class consume_class = {.name = "future_consume",
                                        .state_size = sizeof(future_wait),
                                        .flags = PRO_CLASS_ALWAYS_STARTS,
                                        .prepare = prepare_wait,
                                        .start = start_wait,
                                        .cancel = cancel_consume,
                                        .dispose = dispose_wait,
                                        .discard = discard_consume};

pro_request pro_future_wait(pro_future *future) {
    return (pro_request){.kind = &wait_class, .args = {{.pointer = future}, {.number = WAIT_TAKE}}};
}

pro_request pro_future_watch(pro_future *future) {
    return (pro_request){.kind = &wait_class,
                         .args = {{.pointer = future}, {.number = WAIT_SHARE}}};
}

pro_request pro_future_consume(pro_future *future) {
    return (pro_request){.kind = &consume_class,
                         .args = {{.pointer = future}, {.number = WAIT_CONSUME}}};
}
