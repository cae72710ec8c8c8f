/* Ops that record their results, and ways to run a loop. */
#include "test.h"

#include <stdatomic.h>

void probe_record(pro_op *op, pro_result result, void *arg) {
    static atomic_uint finals;
    probe *self = arg;
    CHECK(op == &self->op);
    CHECK_EQ(pro_in_flight(op), result.more);
    if (result.more) {
        self->results++;
        self->bytes += result.bytes;
        self->latest = result;
        pro_result_release(&result);
        return;
    }
    self->finals++;
    self->order = atomic_fetch_add_explicit(&finals, 1, memory_order_relaxed) + 1;
    self->result = result;
}

void restart(probe *finished, pro_request request) {
    unsigned calls = finished->finals + finished->results;
    CHECK_OK(pro_submit(finished->loop, &finished->op, request, probe_record, finished));
    CHECK_EQ(finished->finals + finished->results, calls);
}

probe *start(pro_loop *loop, pro_request request) {
    probe *self = test_alloc(sizeof *self);
    self->loop = loop;
    restart(self, request);
    return self;
}

pro_result finish(probe *started) {
    RUN_UNTIL(started->loop, !pro_in_flight(&started->op));
    CHECK_GE(started->finals, 1);
    return started->result;
}

void settle(pro_loop *loop) {
    for (int turn = 0; turn < 4; turn++)
        CHECK_OK(pro_loop_run_once(loop, 0));
}

uint64_t turns_during(pro_loop *loop, pro_time duration) {
    uint64_t before = pro_loop_get_stats(loop).turns;
    CHECK_OK(pro_block_on(loop, pro_sleep(duration)));
    return pro_loop_get_stats(loop).turns - before;
}
