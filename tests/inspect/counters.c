#include "watching.h"

#include <stdio.h>

static pro_kind_stats kind_of(const pro_loop *loop, const char *name) {
    pro_kind_stats kinds[PRO_KINDS_MAX];
    size_t count = pro_loop_get_kind_stats(loop, kinds, PRO_KINDS_MAX);
    for (size_t i = 0; i < count; i++)
        if (strcmp(kinds[i].name, name) == 0)
            return kinds[i];
    return (pro_kind_stats){0};
}

TEST(counters, batches_and_depths_need_no_measuring) {
    for (int i = 0; i < 30; i++)
        start(loop, pro_nop());
    start(loop, pro_sleep(AN_HOUR));
    CHECK_EQ(pro_loop_get_stats(loop).ready_depth, 30);
    CHECK_EQ(kind_of(loop, "nop").in_flight, 30);
    CHECK_OK(pro_loop_run_once(loop, 0));
    CHECK_OK(pro_block_on(loop, pro_nop()));
    pro_loop_stats stats = pro_loop_get_stats(loop);
    CHECK_EQ(stats.ready_depth, 0);
    CHECK_EQ(stats.timers_armed, 1);
    CHECK_EQ(stats.tasks_run, 31);
    CHECK_EQ(stats.largest_batch, 30);
    CHECK_EQ(stats.turns_cut_short, 0);
    CHECK_EQ(stats.time_in_kernel + stats.time_in_handlers, 0);
}

TEST(counters, a_ring_batches_what_a_reactor_calls_one_by_one) {
    test_pair pairs[10];
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        pairs[i] = unix_pair(loop);
    settle(loop);
    pro_loop_stats before = pro_loop_get_stats(loop);
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        start(loop, pro_write(pairs[i].far, "x", 1));
    CHECK_OK(pro_loop_run_once(loop, 0));
    pro_loop_stats after = pro_loop_get_stats(loop);
    bool ring = pro_loop_describe(loop).ring_entries;
    CHECK_EQ(after.submissions - before.submissions, ring ? 10 : 0);
    CHECK_EQ(after.largest_submission, ring ? 10 : 0);
    if (pro_loop_describe(loop).features & PRO_FEATURE_SQPOLL)
        return; /* whether that takes a call depends on the polling thread */
    CHECK_EQ(after.system_calls - before.system_calls, ring ? 1 : 11);
    CHECK_EQ(after.submission_batches - before.submission_batches, ring);
}

TEST(counters, ops_are_counted_by_kind_only_while_measuring) {
    CHECK_OK(pro_block_on(loop, pro_nop()));
    CHECK_OK(pro_loop_measure(loop, true));
    probe *cancelled = start(loop, pro_sleep(AN_HOUR));
    start(loop, pro_sleep_until(pro_now() + AN_HOUR));
    CHECK_OK(pro_block_on(loop, pro_sleep(2 * MS)));
    pro_cancel(&cancelled->op);
    run_slow_handler(loop);
    CHECK_OK(pro_loop_measure(loop, false));
    CHECK_OK(pro_block_on(loop, pro_nop()));

    pro_kind_stats sleeps = kind_of(loop, "sleep");
    CHECK_EQ(sleeps.submitted, 3);
    CHECK_EQ(sleeps.completed, 2);
    CHECK_EQ(sleeps.failed, 1);
    CHECK_EQ(sleeps.in_flight, 1);
    CHECK_GE(sleeps.longest_in_flight, 2 * MS);
    CHECK_GE(sleeps.time_in_flight, sleeps.longest_in_flight + 2 * MS);
    CHECK_EQ(kind_of(loop, "nop").submitted, 1);
    CHECK_GE(kind_of(loop, "nop").time_in_handlers, 2 * MS);
    pro_kind_stats one;
    CHECK_EQ(pro_loop_get_kind_stats(loop, &one, 1), 1);
}

TEST(counters, time_is_split_between_the_kernel_and_handlers) {
    pro_time began = pro_now();
    CHECK_OK(pro_loop_measure(loop, true));
    settle(loop);
    pro_time before = pro_loop_get_stats(loop).time_in_kernel;
    while (pro_loop_get_stats(loop).time_in_kernel - before < 2 * MS)
        CHECK_OK(pro_loop_run_once(loop, 2 * MS));
    CHECK_EQ(pro_loop_get_stats(loop).time_in_handlers, 0);

    pro_op first = {0};
    CHECK_OK(pro_submit(loop, &first, pro_nop(), slow_handler, NULL));
    CHECK_OK(pro_block_on(loop, pro_nop()));
    pro_loop_stats stats = pro_loop_get_stats(loop);
    CHECK_GE(stats.time_in_handlers, 2 * MS);
    CHECK_LE(stats.time_in_kernel + stats.time_in_handlers, pro_now() - began);
    CHECK_EQ(stats.ready_waits, 1);
    CHECK_GE(stats.ready_wait_longest, 2 * MS);
    CHECK_EQ(stats.ready_wait_total, stats.ready_wait_longest);
}

TEST(counters, kinds_past_the_limit_count_as_other) {
    CHECK_OK(pro_loop_measure(loop, true));
    for (int i = 0; i < PRO_KINDS_MAX + 9; i++) {
        char name[16];
        snprintf(name, sizeof name, "kind %d", i);
        pro_class kind = *pro_nop().kind;
        kind.name = name;
        CHECK_OK(pro_block_on(loop, (pro_request){.kind = &kind}));
    }
    CHECK_EQ(kind_of(loop, "kind 5").completed, 1);
    CHECK_EQ(kind_of(loop, "other").completed, 10);
}

TEST(counters, measuring_needs_memory_once) {
    memory_fail_after(0);
    CHECK_ERROR(pro_loop_measure(loop, true), PRO_ENOMEM);
    CHECK(memory_restore());
    CHECK_OK(pro_loop_measure(loop, true));
    uint64_t allocations = memory_allocations();
    run_slow_handler(loop);
    CHECK_EQ(memory_allocations(), allocations);
    CHECK_ERROR(pro_loop_measure(NULL, true), PRO_EINVAL);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_ERROR(pro_loop_measure(loop, true), PRO_ECLOSED);
}
