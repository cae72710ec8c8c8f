/* Sleeps and intervals. */
#include "core/op.h"

#include <proactor/time.h>

enum {
    ARG_TIME,
    ARG_ORIGIN,
    ARG_LAST_TICK
};

pro_time pro_now(void) {
    return backend_now();
}

pro_time pro_calendar_now(void) {
    pro_time now = 0;
    CURRENT_CALL(CALL_CALENDAR, .data = &now);
    return now;
}

static void start_sleep(pro_op *started) {
    op *self = op_of(started);
    pro_time duration = self->request.args[ARG_TIME].number;
    pro__op_set_alarm(self, duration > 0 ? time_after(backend_now(), duration) : 0);
}

static void start_sleep_until(pro_op *started) {
    pro__op_set_alarm(op_of(started), op_of(started)->request.args[ARG_TIME].number);
}

static void wake(op *self) {
    pro__op_end(self, 0);
}

pro_request pro_sleep(pro_time duration) {
    static const core_class kind = {.request = {.name = "sleep", .start = start_sleep},
                                    .alarm = wake};
    return (pro_request){.kind = &kind.request, .args = {{.number = duration}}};
}

pro_request pro_sleep_until(pro_time instant) {
    static const core_class kind = {.request = {.name = "sleep", .start = start_sleep_until},
                                    .alarm = wake};
    return (pro_request){.kind = &kind.request, .args = {{.number = instant}}};
}

static int check_period(pro_op *prepared) {
    return op_of(prepared)->request.args[ARG_TIME].number > 0 ? 0 : PRO_EINVAL;
}

/* Every tick is measured from the origin, so that no lateness adds up. */
static void await_tick(pro_op *started) {
    pro_arg *args = op_of(started)->request.args;
    if (!args[ARG_ORIGIN].number)
        args[ARG_ORIGIN].number = backend_now();
    pro_time period = args[ARG_TIME].number;
    pro_time last = args[ARG_ORIGIN].number + args[ARG_LAST_TICK].number * period;
    pro__op_set_alarm(op_of(started), time_after(last, period));
}

static void offer_tick(op *self) {
    pro_op_offer(op_public(self));
}

static bool take_tick(pro_op *ticking, pro_result *result) {
    pro_arg *args = op_of(ticking)->request.args;
    int64_t tick = (backend_now() - args[ARG_ORIGIN].number) / args[ARG_TIME].number;
    if (tick == args[ARG_LAST_TICK].number)
        return false;
    result->type = PRO_VALUE_NUMBER;
    result->number = args[ARG_LAST_TICK].number = tick;
    return true;
}

pro_request pro_interval(pro_time period) {
    static const core_class kind = {.request = {.name = "interval",
                                                .prepare = check_period,
                                                .start = await_tick,
                                                .take = take_tick},
                                    .alarm = offer_tick};
    return (pro_request){.kind = &kind.request, .args = {{.number = period}}};
}
