/* The life of a future: making it, settling it, telling its waiters and freeing it. */
#include "futures.h"

#include <proactor/inspect.h>
#include <proactor/time.h>

#include <string.h>

typedef struct loop_futures {
    pro_unseen_error_fn *hook;
    void *hook_arg;
    pro_future without_memory;
} loop_futures;

static const pro_extension futures_extension = {.size = sizeof(loop_futures)};

static const pro_future no_memory = {.result = {.error = PRO_ENOMEM}};
static const pro_future no_loop = {.result = {.error = PRO_EINVAL}};
static const pro_future loop_gone = {.result = {.error = PRO_ECLOSED}};

int pro_loop_on_unseen_error(pro_loop *loop, pro_unseen_error_fn *hook, void *arg) {
    loop_futures *futures = pro_loop_extension(loop, &futures_extension);
    if (!futures)
        return PRO_ENOMEM;
    futures->hook = hook;
    futures->hook_arg = arg;
    return 0;
}

static bool is_worth_reporting(pro_loop *loop, int error) {
    return error && error != PRO_ECANCELED && pro_loop_state_of(loop) != PRO_LOOP_CLOSED;
}

void pro_loop_report_unseen_error(pro_loop *loop, pro_result result, const char *source) {
    if (!is_worth_reporting(loop, result.error))
        return;
    loop_futures *futures = pro_loop_extension(loop, &futures_extension);
    if (futures && futures->hook)
        futures->hook(loop, without_value(result), source, futures->hook_arg);
}

/* Tells the waiters that are there now, and drops a reference. */
static void dispatch(pro_task *task) {
    pro_future *future = CONTAINER_OF(task, pro_future, dispatch);
    if (future->flags.must_report) {
        future->flags.must_report = false;
        pro_loop_report_unseen_error(future->loop, future->result, "future");
    }
    /* A waiter that comes meanwhile gets the next round, so that a listener which adds itself
     * again cannot hold up the loop. A marker, unlike a count, survives waiters that leave. */
    future_waiter end_of_round = {0};
    list_append(&future->waiters, &end_of_round.link);
    for (list_link *link; (link = list_pop(&future->waiters)) != &end_of_round.link;) {
        future_waiter *waiter = CONTAINER_OF(link, future_waiter, link);
        waiter->notify(waiter, future);
    }
    if (!list_is_empty(&future->waiters) || future->flags.must_report) {
        pro_defer(future->loop, task);
        return;
    }
    future->flags.dispatching = false;
    pro_future_release(future);
}

void pro__future_dispatch_later(pro_future *future) {
    if (future->flags.dispatching)
        return;
    future->flags.dispatching = true;
    future->references++;
    future->dispatch.run = dispatch;
    pro_defer(future->loop, &future->dispatch);
}

pro_future *pro__future_without_memory(pro_loop *loop) {
    loop_futures *futures = pro_loop_extension(loop, &futures_extension);
    if (!futures)
        return (pro_future *)&no_memory;
    pro_future *future = &futures->without_memory;
    if (future->references++ == 0)
        pro_loop_retain(loop);
    future->loop = loop;
    future->result.error = PRO_ENOMEM;
    future->flags.seen = false;
    return future;
}

static void store_result(pro_future *future, const pro_result *result) {
    future->result = *result;
    future->stage = FUTURE_SETTLED;
    if (future->flags.out_of_memory) {
        pro_result_release(&future->result);
        future->result = (pro_result){.error = PRO_ENOMEM, .bytes = result->bytes};
    }
}

void pro__future_settle(pro_future *future, pro_result result) {
    store_result(future, &result);
    if (!list_is_empty(&future->waiters))
        pro__future_dispatch_later(future);
    pro_future_release(future);
}

/* A handler is called straight from the loop, so it can notify the waiters without a task. */
__attribute__((noinline)) static void settle_and_notify(pro_future *future,
                                                        const pro_result *result) {
    store_result(future, result);
    future->flags.dispatching = true;
    future->dispatch.run = dispatch;
    dispatch(&future->dispatch);
}

/* Most steps start another op. It gets this one's memory, which is cached and needs no zeroing. */
static void on_op_done(pro_op *op, pro_result result, void *arg) {
    (void)op;
    pro_future *future = arg;
    link_future *link = sole_dependant(future);
    if (!link) {
        settle_and_notify(future, &result);
        return;
    }
    pro_loop *loop = future->loop;
    loop->spare_future = future;
    pro__link_run(link, &result);
    if (loop->spare_future)
        future_free(loop->spare_future, sizeof(op_future));
    loop->spare_future = NULL;
}

/* A constant failed future if the loop is NULL or destroyed, and otherwise NULL. */
static pro_future *future_if_unusable(const pro_loop *loop) {
    if (!loop)
        return (pro_future *)&no_loop;
    return loop->state == PRO_LOOP_CLOSED ? (pro_future *)&loop_gone : NULL;
}

/* Returns a pending future with a zeroed op, or else one that has failed. */
__attribute__((noinline)) static pro_future *allocate_with_op(pro_loop *loop) {
    pro_future *future = future_if_unusable(loop);
    if (future)
        return future;
    future = future_create(loop, sizeof(op_future), FUTURE_OP);
    if (!future)
        return pro__future_without_memory(loop);
    memset(&CONTAINER_OF(future, op_future, future)->op, 0, sizeof(pro_op));
    return future;
}

static inline pro_future *create_with_op(pro_loop *loop) {
    pro_future *spare = loop ? loop->spare_future : NULL;
    if (!spare)
        return allocate_with_op(loop);
    loop->spare_future = NULL;
    return future_init(spare, loop, sizeof(op_future), FUTURE_OP);
}

pro_future *pro_async(pro_loop *loop, pro_request request) {
    if (request.kind && request.kind->take) {
        pro_request_discard(request);
        return pro_future_ready(loop, pro_result_of_error(PRO_EINVAL));
    }
    pro_future *future = create_with_op(loop);
    if (future->stage == FUTURE_SETTLED) {
        pro_request_discard(request);
        return future;
    }
    pro_op *op = &CONTAINER_OF(future, op_future, future)->op;
    int error = pro_submit(loop, op, request, on_op_done, future);
    if (error)
        pro__future_settle(future, pro_result_of_error(error));
    return future;
}

pro_future *pro_future_ready(pro_loop *loop, pro_result result) {
    pro_future *failed = future_if_unusable(loop);
    pro_future *future = failed ? NULL : future_create(loop, sizeof *future, FUTURE_SETTLED);
    if (!future) {
        pro_result_release(&result);
        return failed ? failed : pro__future_without_memory(loop);
    }
    future->references = 1;
    future->result = result;
    future->result.more = false;
    return future;
}

static void on_delay_over(pro_op *op, pro_result slept, void *arg) {
    pro_future *future = arg;
    if (slept.error)
        pro_result_release(&future->result);
    on_op_done(op, slept.error ? slept : future->result, future);
}

pro_future *pro_future_delayed(pro_loop *loop, pro_time delay, pro_result result) {
    pro_future *future = create_with_op(loop);
    if (future->stage == FUTURE_SETTLED) {
        pro_result_release(&result);
        return future;
    }
    future->result = result;
    future->result.more = false;
    pro_op *op = &CONTAINER_OF(future, op_future, future)->op;
    int error = pro_submit(loop, op, pro_sleep(delay), on_delay_over, future);
    if (error) {
        pro_result_release(&result);
        pro__future_settle(future, pro_result_of_error(error));
    }
    return future;
}

pro_future *pro_future_retain(pro_future *future) {
    if (future->loop)
        future->references++;
    return future;
}

static void destroy(pro_future *future) {
    pro_loop *loop = future->loop;
    if (!future->flags.seen && is_worth_reporting(loop, future->result.error)) {
        future->flags.seen = future->flags.must_report = true;
        pro__future_dispatch_later(future);
        return;
    }
    if (future->result.type != PRO_VALUE_NONE)
        pro_result_release(&future->result);
    if (future->size)
        pro_loop_free(loop, future, future->size);
    pro_loop_release(loop);
}

void pro_future_release(pro_future *future) {
    if (!future || !future->loop)
        return;
    if (--future->references == 0)
        destroy(future);
    else if (future->stage == FUTURE_FORWARD)
        pro__future_bypass(future);
}

bool pro_future_is_settled(const pro_future *future) {
    return future->stage == FUTURE_SETTLED;
}

pro_result pro_future_peek(pro_future *future) {
    if (future->stage != FUTURE_SETTLED)
        return pro_result_of_error(PRO_EAGAIN);
    if (future->loop)
        future->flags.seen = true;
    return future->result;
}

pro_result pro_future_take(pro_future *future) {
    pro_result result = pro_future_peek(future);
    if (has_owned_value(&result))
        future->result = (pro_result){.error = PRO_ETAKEN};
    return result;
}

pro_result pro__future_share(pro_future *future) {
    pro_result result = pro_future_peek(future);
    return has_owned_value(&result) ? without_value(result) : result;
}

static void call_listener(future_waiter *waiter, pro_future *future) {
    future_listener *stored = CONTAINER_OF(waiter, future_listener, waiter);
    future_listener call = *stored;
    pro_loop *loop = future->loop;
    if (stored == &future->spare)
        future->flags.spare_in_use = false;
    else
        pro_loop_free(loop, stored, sizeof *stored);

    pro_context *outer = pro_context_swap(loop, call.context);
    pro_loop_attribute(loop, call.listener ? (pro_code *)call.listener : (pro_code *)call.action,
                       call.arg, NULL);
    if (call.listener)
        call.listener(future, pro_future_peek(future), call.arg);
    else
        call.action(call.arg);
    pro_context_release(pro_context_swap(loop, outer));
}

int pro__future_add_listener(pro_future *future, pro_listener_fn *listener, pro_finally_fn *action,
                             void *arg) {
    future_listener *stored = &future->spare;
    if (future->flags.spare_in_use)
        stored = pro_loop_allocate(future->loop, sizeof *stored);
    if (!stored)
        return PRO_ENOMEM;
    future->flags.spare_in_use = true;
    *stored = (future_listener){.waiter.notify = call_listener,
                                .listener = listener,
                                .action = action,
                                .arg = arg,
                                .context = pro_context_retain(pro_context_current(future->loop))};
    future_add_waiter(future, &stored->waiter);
    return 0;
}

int pro_future_listen(pro_future *future, pro_listener_fn *listener, void *arg) {
    if (!listener)
        return PRO_EINVAL;
    if (!future_is_live(future))
        return future->loop ? PRO_ECLOSED : future->result.error;
    return pro__future_add_listener(future, listener, NULL, arg);
}
