/* Chains of futures: steps, cancellation up a chain, and timeouts. */
#include "futures.h"

#include <proactor/inspect.h>
#include <proactor/time.h>

/* How far up a chain it is cheaper to walk than to use the index. */
enum {
    SHORT_CHAIN = 8
};

void pro__future_cancel(pro_future *future, int reason, future_cancellation depth) {
    while (future->stage != FUTURE_SETTLED && future->cancellation < depth) {
        future->cancellation = (uint8_t)depth;
        if (!future->cancel_reason)
            future->cancel_reason = reason;
        if (future->stage == FUTURE_OP)
            pro_cancel_with(&CONTAINER_OF(future, op_future, future)->op, reason);
        if (!future_has_upstream(future))
            return;
        future = as_link(future)->upstream;
    }
}

void pro_future_cancel(pro_future *future) {
    if (future)
        pro__future_cancel(future, PRO_ECANCELED, CANCEL_SOURCE);
}

/* Frees `link`, and has its sole dependant wait for `upstream` with the reference that it had. */
static inline void skip_link(link_future *link, link_future *dependant, pro_future *upstream) {
    dependant->upstream = upstream;
    future_add_waiter(upstream, &dependant->waiter);
    future_free(&link->future, sizeof *link);
}

/* Each round of a `then` loop leaves a link that only forwards. Dropping it is what keeps the
 * loop's memory constant. */
void pro__future_bypass(pro_future *future) {
    link_future *dependant = sole_dependant(future);
    if (!dependant)
        return;
    link_future *link = as_link(future);
    if (future->flags.indexed)
        pro__chain_index_remove(link);
    list_remove(&link->upstream->waiters, &link->waiter.link);
    skip_link(link, dependant, link->upstream);
}

static bool waits_for(pro_future *future, const pro_future *other) {
    for (int step = 0; future_has_upstream(future); step++)
        future =
            step < SHORT_CHAIN ? as_link(future)->upstream : pro__chain_source(as_link(future));
    return future == other;
}

/* Settles `future` now if `next`, which its step returned, cannot or need not be waited for. */
static bool settle_at_once(pro_future *future, pro_future *next) {
    pro_result result;
    if (next->loop && next->loop != future->loop)
        result = pro_result_of_error(PRO_EINVAL);
    else if (waits_for(next, future))
        result = pro_result_of_error(PRO_EDEADLOCK);
    else if (next->stage == FUTURE_SETTLED && list_is_empty(&next->waiters))
        result = pro_future_take(next);
    else
        return false;
    pro_future_release(next);
    pro__future_settle(future, result);
    return true;
}

/* The usual round of a loop: the step returned a new link on an op, and nothing else knows that
 * link. `link` then takes its place, so those who wait for `link` are not even touched. */
static bool take_place_of(link_future *link, pro_future *next) {
    pro_future *future = &link->future;
    pro_loop *loop = future->loop;
    if (!future_has_upstream(next) || next->loop != loop || loop->state != PRO_LOOP_OPEN ||
        next->references != SOLE_DEPENDANT_REFERENCES || !list_is_empty(&next->waiters) ||
        next->cancellation || future->cancellation || next->flags.indexed)
        return false;
    link_future *successor = as_link(next);
    pro_future *source = successor->upstream;
    if (source->stage != FUTURE_OP || next->stage == FUTURE_FORWARD || successor->waiter.link.next)
        return false;
    list_remove(&source->waiters, &successor->waiter.link);
    list_append(&source->waiters, &link->waiter.link);
    future->stage = next->stage;
    link->upstream = source;
    link->step = successor->step;
    link->arg = successor->arg;
    link->context = successor->context;
    future_free(next, sizeof *successor);
    return true;
}

/* Makes `link` settle as `next`, which its step returned, does. */
__attribute__((noinline)) static void forward(link_future *link, pro_future *next) {
    pro_future *future = &link->future;
    if (settle_at_once(future, next))
        return;
    int reason = future->cancellation ? future->cancel_reason : 0;
    if (!reason && future->loop->state != PRO_LOOP_OPEN)
        reason = PRO_ECANCELED; /* or a retry would never end */
    link_future *dependant = sole_dependant(future);
    if (dependant) {
        skip_link(link, dependant, next);
    } else {
        future->stage = FUTURE_FORWARD;
        link->upstream = next;
        future_add_waiter(next, &link->waiter);
    }
    if (reason)
        pro__future_cancel(next, reason, CANCEL_STEPS);
    if (next->stage == FUTURE_FORWARD)
        pro__future_bypass(next);
}

static void run_step(link_future *link, pro_result *result) {
    pro_future *future = &link->future;
    future_stage stage = future->stage;
    future->stage = FUTURE_STEPPING;
    if (stage != FUTURE_FORWARD && loop_is_monitored(future->loop))
        pro_loop_attribute(future->loop, link->step, link->arg, NULL);

    bool returns_future = stage == (result->error ? FUTURE_RECOVER : FUTURE_THEN);
    if (returns_future && future->cancellation != CANCEL_STEPS) {
        pro_future *next = ((pro_then_fn *)link->step)(*result, link->arg);
        if (next) {
            if (!take_place_of(link, next))
                forward(link, next);
            return;
        }
        *result = (pro_result){0};
    } else if (returns_future && !result->error) {
        pro_result_release(result);
        result->error = future->cancel_reason;
    } else if (stage == FUTURE_MAP && !result->error) {
        *result = ((pro_map_fn *)link->step)(*result, link->arg);
    } else if (stage == FUTURE_FINALLY) {
        ((pro_finally_fn *)link->step)(link->arg);
    }
    pro__future_settle(future, *result);
}

void pro__link_run(link_future *link, pro_result *result) {
    pro_loop *loop = link->future.loop;
    if (link->future.flags.indexed)
        pro__chain_index_remove(link);
    pro_context *outer = loop->context;
    loop->context = link->context;
    link->context = NULL;
    run_step(link, result);
    pro_context *inner = loop->context;
    loop->context = outer;
    if (inner)
        pro_context_release(inner);
}

void pro__link_notify(future_waiter *waiter, pro_future *upstream) {
    pro_result result = pro_future_take(upstream);
    upstream->references--; /* never the last: its dispatch has one */
    pro__link_run(CONTAINER_OF(waiter, link_future, waiter), &result);
}

/* Fails a chain for which no link could be allocated. It must not settle before its source has
 * ended, or the program would free memory that an op still uses. So its last future is returned. */
__attribute__((cold)) static pro_future *fail_without_memory(pro_future *future) {
    if (future->stage != FUTURE_SETTLED) {
        future->flags.out_of_memory = true;
        pro__future_cancel(future, PRO_ENOMEM, CANCEL_STEPS);
        return future;
    }
    if (future->result.error)
        return future;
    pro_future *failed = pro__future_without_memory(future->loop);
    pro_future_release(future);
    return failed;
}

static inline link_future *add_link(pro_future *upstream, future_stage stage, void (*step)(void),
                                    void *arg) {
    pro_loop *loop = upstream->loop;
    pro_future *future = future_create(loop, sizeof(link_future), stage);
    if (!future)
        return NULL;
    link_future *link = as_link(future);
    link->waiter.notify = pro__link_notify;
    link->upstream = upstream;
    link->step = step;
    link->arg = arg;
    link->context = loop->context ? pro_context_retain(loop->context) : NULL;
    future_add_waiter(upstream, &link->waiter);
    return link;
}

static pro_result refuse_step(pro_result result, void *arg) {
    (void)arg;
    pro_result_release(&result);
    return pro_result_of_error(PRO_EINVAL);
}

static inline pro_future *extend(pro_future *future, future_stage stage, void (*step)(void),
                                 void *arg) {
    if (!future_is_live(future))
        return future;
    link_future *link = step ? add_link(future, stage, step, arg)
                             : add_link(future, FUTURE_MAP, (void (*)(void))refuse_step, NULL);
    return link ? &link->future : fail_without_memory(future);
}

pro_future *pro_then(pro_future *future, pro_then_fn *step, void *arg) {
    return extend(future, FUTURE_THEN, (void (*)(void))step, arg);
}

pro_future *pro_map(pro_future *future, pro_map_fn *step, void *arg) {
    return extend(future, FUTURE_MAP, (void (*)(void))step, arg);
}

pro_future *pro_recover(pro_future *future, pro_then_fn *step, void *arg) {
    return extend(future, FUTURE_RECOVER, (void (*)(void))step, arg);
}

pro_future *pro_finally(pro_future *future, pro_finally_fn *action, void *arg) {
    if (!action)
        return future;
    link_future *link = future_is_live(future)
                            ? add_link(future, FUTURE_FINALLY, (void (*)(void))action, arg)
                            : NULL;
    if (link)
        return &link->future;
    if (future->stage == FUTURE_SETTLED)
        action(arg);
    else if (pro__future_add_listener(future, NULL, action, arg))
        return fail_without_memory(future);
    return future;
}

/* A timeout on a future. It needs no reference: a pending future is never freed, and a settled one
 * notifies its waiters first. */
typedef struct future_timer {
    pro_op sleep;
    future_waiter waiter;
    pro_loop *loop;
    pro_future *future; /* NULL once that has settled */
} future_timer;

static void on_settled_in_time(future_waiter *waiter, pro_future *settled) {
    (void)settled;
    future_timer *timer = CONTAINER_OF(waiter, future_timer, waiter);
    timer->future = NULL;
    pro_cancel(&timer->sleep);
}

static void on_timer_ended(pro_op *op, pro_result result, void *arg) {
    (void)op;
    future_timer *timer = arg;
    if (timer->future) {
        list_remove(&timer->future->waiters, &timer->waiter.link);
        pro__future_cancel(timer->future, result.error ? result.error : PRO_ETIMEDOUT,
                           CANCEL_SOURCE);
    }
    pro_loop_free(timer->loop, timer, sizeof *timer);
}

pro_future *pro_future_timeout(pro_future *future, pro_time timeout) {
    if (future->stage == FUTURE_SETTLED || timeout == PRO_FOREVER)
        return future;
    pro_loop *loop = future->loop;
    future_timer *timer = pro_loop_allocate(loop, sizeof *timer);
    if (!timer)
        return fail_without_memory(future);
    *timer = (future_timer){.waiter.notify = on_settled_in_time, .loop = loop, .future = future};
    future_add_waiter(future, &timer->waiter);
    int error =
        pro_submit(loop, &timer->sleep, pro_background(pro_sleep(timeout)), on_timer_ended, timer);
    if (error)
        on_timer_ended(&timer->sleep, pro_result_of_error(error), timer);
    return future;
}
