/* Signals as requests: a subscriber, and a child op that waits for its waker. */
#include "os/signal.h"
#include "core/loop.h"

#include <proactor/extend.h>
#include <proactor/handle.h>
#include <proactor/ready.h>

typedef struct subscription {
    os_subscriber subscriber;
    pro_handle *waker; /* NULL until it has subscribed */
    pro_op waiting;
    unsigned latest; /* the signal that was taken last */
} subscription;

static bool repeats(pro_op *op) {
    return pro_request_repeats(*pro_op_request(op));
}

static int prepare(pro_op *op) {
    subscription *self = pro_op_state(op);
    self->subscriber.wanted = (unsigned)pro_op_request(op)->args[0].size;
    return pro__os_can_subscribe(self->subscriber.wanted) ? 0 : PRO_EINVAL;
}

static void close_waker(subscription *self) {
    pro_handle_release(self->waker);
    self->waker = NULL;
    pro__os_waker_close(&self->subscriber.waker);
}

static int subscribe(subscription *self, pro_loop *loop) {
    int error = pro_error_from_native(-pro__os_waker_open(&self->subscriber.waker));
    if (error)
        return error;
    error = pro_adopt(loop, self->subscriber.waker.fd, 0, &self->waker);
    if (!error)
        error = error_of_outcome(
            BACKEND_CALL(loop->backend, CALL_SUBSCRIBE, .data = &self->subscriber));
    if (error)
        close_waker(self);
    return error;
}

static void unsubscribe(pro_op *op) {
    subscription *self = pro_op_state(op);
    if (self && self->waker) {
        BACKEND_CALL(pro_op_loop(op)->backend, CALL_UNSUBSCRIBE, .data = &self->subscriber);
        close_waker(self);
    }
}

/* Signals take turns, so that a flood of one cannot hide another. */
static bool take(pro_op *op, pro_result *result) {
    subscription *self = pro_op_state(op);
    unsigned arrived = self->subscriber.arrived;
    if (!arrived)
        return false;
    unsigned later = arrived & ~(2 * self->latest - 1);
    unsigned candidates = later ? later : arrived;
    self->latest = candidates & -candidates;
    self->subscriber.arrived &= ~self->latest;
    *result = (pro_result){.type = PRO_VALUE_NUMBER, .number = self->latest};
    return true;
}

/* A single request looks once more after it has unsubscribed, so that a cancel swallows nothing. */
static void end(pro_op *op, int error) {
    pro_result result = {.error = error};
    if (!repeats(op)) {
        unsubscribe(op);
        take(op, &result);
    }
    pro_op_finish(op, result);
}

static void start(pro_op *op);

static void on_woken(pro_op *waiting, pro_result result, void *arg) {
    (void)waiting;
    pro_op *op = arg;
    subscription *self = pro_op_state(op);
    pro__os_waker_drain(&self->subscriber.waker);
    if (pro_op_cancelled(op))
        end(op, PRO_ECANCELED);
    else if (result.error || (!repeats(op) && self->subscriber.arrived))
        end(op, result.error);
    else
        start(op);
}

/* Any arrival after the look at `arrived` signals the waker, which was drained before it. */
static void start(pro_op *op) {
    subscription *self = pro_op_state(op);
    int error = self->waker ? 0 : subscribe(self, pro_op_loop(op));
    if (error)
        pro_op_finish(op, (pro_result){.error = error});
    else if (self->subscriber.arrived && repeats(op))
        pro_op_offer(op);
    else if (!pro_in_flight(&self->waiting))
        pro_submit(pro_op_loop(op), &self->waiting,
                   pro_background(pro_ready(self->waker, PRO_READABLE)), on_woken, op);
}

static void cancel(pro_op *op) {
    subscription *self = pro_op_state(op);
    if (pro_in_flight(&self->waiting))
        pro_cancel(&self->waiting);
    else
        end(op, PRO_ECANCELED);
}

pro_request pro_signal(unsigned signals) {
    static const pro_class kind = {.name = "signal",
                                   .state_size = sizeof(subscription),
                                   .prepare = prepare,
                                   .start = start,
                                   .cancel = cancel};
    return (pro_request){.kind = &kind, .args = {{.size = signals}}};
}

pro_request pro_signal_each(unsigned signals) {
    static const pro_class kind = {.name = "signal_each",
                                   .state_size = sizeof(subscription),
                                   .prepare = prepare,
                                   .start = start,
                                   .cancel = cancel,
                                   .dispose = unsubscribe,
                                   .take = take};
    return (pro_request){.kind = &kind, .args = {{.size = signals}}};
}
