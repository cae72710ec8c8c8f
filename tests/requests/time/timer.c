/* Sleeps and intervals. */
#include "support/common.h"

typedef struct sleeper {
    pro_op op;
    pro_time due;
} sleeper;

static void check_due(pro_op *op, pro_result result, void *woken) {
    CHECK_OK(result);
    CHECK_GE(pro_now(), ((sleeper *)op)->due);
    count_call(woken);
}

TEST(sleep, thousands_all_end_and_none_early) {
    enum {
        COUNT = 4000
    };
    sleeper *sleepers = test_alloc(COUNT * sizeof *sleepers);
    unsigned woken = 0;
    for (size_t i = 0; i < COUNT; i++) {
        pro_time duration = test_random(1U << (10 + i % 19));
        sleepers[i].due = pro_now() + duration;
        pro_request request = i % 2 ? pro_sleep(duration) : pro_sleep_until(sleepers[i].due);
        CHECK_OK(pro_submit(loop, &sleepers[i].op, request, check_due, &woken));
    }
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(woken, COUNT);
}

TEST(sleep, overdue_ones_end_in_the_order_they_were_due) {
    pro_time base = pro_now() + 200 * MS;
    probe *probes[8];
    for (size_t i = 0; i < COUNT_OF(probes); i++)
        probes[i] = start(loop, pro_sleep_until(base + (pro_time)(8 - i) * 20 * MS));
    if (pro_now() > base)
        SKIP("the machine stalled while the sleeps were submitted");
    WAIT_UNTIL(pro_now() > base + 170 * MS);
    CHECK_OK(pro_loop_run(loop));
    for (size_t i = 1; i < COUNT_OF(probes); i++)
        CHECK(probes[i]->order < probes[i - 1]->order);
}

TEST(sleep, zero_or_less_ends_in_the_next_turn) {
    probe *probes[] = {start(loop, pro_sleep(0)), start(loop, pro_sleep(INT64_MIN)),
                       start(loop, pro_sleep_until(0)), start(loop, pro_sleep_until(INT64_MIN))};
    CHECK_OK(pro_loop_run_once(loop, PRO_FOREVER));
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        CHECK_EQ(probes[i]->finals, 1);
        CHECK_OK(probes[i]->result);
    }
}

TEST(sleep, distant_ones_neither_end_nor_spin) {
    for (int bits = 38; bits < 63; bits++) {
        start(loop, pro_sleep(INT64_C(1) << bits));
        start(loop, pro_interval(INT64_C(1) << bits));
    }
    start(loop, pro_sleep(PRO_FOREVER));
    start(loop, pro_sleep_until(PRO_FOREVER - 1));
    start(loop, pro_interval(PRO_FOREVER));
    uint64_t waiting = pro_loop_get_stats(loop).ops_in_flight;
    CHECK_QUIET(loop);
    CHECK_EQ(pro_loop_get_stats(loop).ops_in_flight, waiting);
}

TEST(sleep, less_than_a_millisecond_does_not_spin) {
    for (int i = 0; i < 20; i++)
        CHECK_LE(turns_during(loop, 900 * PRO_MICROSECOND), 5);
}

typedef struct metronome {
    pro_time earliest_start;
    pro_time latest_start;
    pro_time handler_returned;
    int64_t tick;
} metronome;

static void slow_tick(pro_op *op, pro_result result, void *arg) {
    metronome *beat = arg;
    if (!result.more)
        return;
    pro_time now = pro_now();
    CHECK_EQ(result.type, PRO_VALUE_NUMBER);
    CHECK_GE(result.number, beat->tick + 1);
    CHECK_GE(now, beat->earliest_start + result.number * 10 * MS);
    /* Drift would leave the number behind the ticks that were due when the last handler ended. */
    CHECK_GE(result.number, (beat->handler_returned - beat->latest_start) / (10 * MS));
    beat->tick = result.number;
    WAIT_UNTIL(pro_now() > now + 3 * MS);
    beat->handler_returned = pro_now();
    if (result.number >= 100)
        pro_cancel(op);
}

TEST(interval, does_not_drift_behind_slow_handlers) {
    pro_op op = {0};
    metronome beat = {.earliest_start = pro_now()};
    CHECK_OK(pro_submit(loop, &op, pro_interval(10 * MS), slow_tick, &beat));
    beat.latest_start = pro_now();
    CHECK_OK(pro_loop_run(loop));
    CHECK_GE(beat.tick, 100);
}

TEST(interval, merges_the_ticks_missed_while_paused) {
    probe *ticking = start(loop, pro_interval(MS));
    pro_pause(&ticking->op);
    CHECK_QUIET(loop);
    CHECK_EQ(ticking->results, 0);
    pro_resume(&ticking->op);
    RUN_UNTIL(loop, ticking->results > 0);
    CHECK_GE(ticking->latest.number, 50);
}
