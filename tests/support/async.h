/* What the tests of futures and coordination share. */
#ifndef TESTS_SUPPORT_ASYNC_H
#define TESTS_SUPPORT_ASYNC_H

#include "test.h"

#define HOUR (3600 * PRO_SECOND)

static inline void count_call(void *counter) {
    ++*(int *)counter;
}

/* A value whose release shows in `*releases`. */
static inline pro_result counted_value(int *releases) {
    return pro_result_of_pointer(releases, count_call);
}

static inline pro_result outcome_of(pro_loop *loop, pro_future *future) {
    return pro_block_on(loop, pro_future_consume(future));
}

static inline pro_future *ready_number(pro_loop *loop, int64_t number) {
    return pro_future_ready(loop, pro_result_of_number(number));
}

static inline pro_result add_one(pro_result result, void *arg) {
    (void)arg;
    return pro_result_of_number(result.number + 1);
}

/* Submits `request`, lets it begin to wait, and checks that it cancels. */
static inline void start_and_cancel(pro_loop *loop, pro_request request) {
    probe *waiting = start(loop, request);
    settle(loop);
    pro_cancel(&waiting->op);
    CHECK_ERROR(finish(waiting), PRO_ECANCELED);
}

#endif
