#include "watching.h"

/* Lists ops as the loop counts them, so none may be missing. */
static const char *dump_of(pro_loop *loop) {
    page *out = test_alloc(sizeof *out);
    uint64_t allocations = memory_allocations();
    CHECK_OK(pro_loop_dump(loop, write_to_page, out));
    CHECK_EQ(memory_allocations(), allocations);
    CHECK_EQ(count_in(out->text, "\nop "), pro_loop_get_stats(loop).ops_in_flight);
    return out->text;
}

static const char *state_of(const probe *asked) {
    return pro_op_describe(&asked->op).state;
}

TEST(dump, tells_the_state_of_every_op) {
    test_pair pair = tcp_pair(loop);
    char bytes[4];
    send_text(pair.far, "ab");
    probe *first = start(loop, pro_read_exactly(pair.near, bytes, 4));
    RUN_UNTIL(loop, pro_op_describe(&first->op).bytes == 2);
    probe *second = start(loop, pro_timeout(pro_recv(pair.near), AN_HOUR));
    probe *ticking = start(loop, pro_background(pro_interval(AN_HOUR)));
    pro_pause(&ticking->op);
    probe *held = test_alloc(sizeof *held);
    CHECK_OK(pro_hold(loop, &held->op, pro_nop(), probe_record, held));
    probe *cancelled = start(loop, pro_never());
    CHECK_TEXT(state_of(cancelled), "waiting");
    pro_cancel(&cancelled->op);

    CHECK_TEXT(state_of(first), "in kernel");
    CHECK_TEXT(state_of(second), "queued");
    CHECK_TEXT(state_of(ticking), "paused");
    CHECK_TEXT(state_of(held), "held");
    CHECK_TEXT(state_of(cancelled), "finished");
    CHECK(pro_op_describe(&ticking->op).background);
    CHECK(pro_op_describe(&first->op).handle == pair.near);
    const char *text = dump_of(loop);
    CHECK_CONTAINS(text, ": 5 ops in flight, 1 ready, ");
    CHECK_CONTAINS(text, "op recv on fd ");
    CHECK_CONTAINS(text, ", 2 bytes done, for probe_record\n");
    CHECK_CONTAINS(text, ", deadline in 3");
    CHECK_CONTAINS(text, ", cancelled (PRO_ECANCELED)\n");
    finish(cancelled);
    CHECK(!state_of(cancelled));
}

TEST(dump, includes_the_ops_of_a_handle_that_is_closing) {
    test_pair pair = tcp_pair(loop);
    start(loop, pro_recv(pair.near));
    settle(loop);
    pro_handle_close(pair.near);
    CHECK_CONTAINS(dump_of(loop), "op recv");
}

static void check_age(const pro_op *op, pro_time submitted_from, pro_time submitted_by) {
    pro_time least = pro_now() - submitted_by;
    pro_time age = pro_op_describe(op).age;
    CHECK_GE(age, least);
    CHECK_LE(age, pro_now() - submitted_from + 100 * MS);
}

TEST(dump, an_age_counts_from_the_submission_however_long_the_loop_stood_still) {
    settle(loop);
    probe *old = start(loop, pro_timeout(pro_never(), AN_HOUR));
    pro_time before_pause = pro_now();
    hog(120 * MS);
    pro_time from = pro_now();
    probe *young = start(loop, pro_never());
    probe *held = test_alloc(sizeof *held);
    CHECK_OK(pro_hold(loop, &held->op, pro_timeout(pro_never(), AN_HOUR), probe_record, held));
    pro_time by = pro_now();
    pro_set_deadline(&old->op, by + AN_HOUR);
    pro_set_deadline(&held->op, by + AN_HOUR);
    pro_set_deadline(&young->op, by + AN_HOUR);
    CHECK_GE(pro_op_describe(&old->op).age, by - before_pause);
    check_age(&young->op, from, by);
    check_age(&held->op, from, by);
}

static pro_result wait_forever(void *arg) {
    (void)arg;
    return pro_await(pro_never());
}

static pro_result leave_a_child(void *arg) {
    (void)arg;
    return pro_result_of_error(pro_spawn(pro_fiber_loop(), wait_forever, NULL,
                                         &(pro_fiber_options){.name = "child\n"}, NULL));
}

static pro_result dump_from_inside(void *text) {
    *(const char **)text = dump_of(pro_fiber_loop());
    return (pro_result){0};
}

TEST(dump, lists_fibers_with_what_they_wait_for) {
    CHECK_OK(pro_spawn(loop, leave_a_child, NULL, &(pro_fiber_options){.name = "parent"}, NULL));
    start(loop, pro_generate(wait_forever, NULL, &(pro_fiber_options){.name = "source"}));
    settle(loop);
    const char *text;
    probe *inside = start(loop, pro_fiber_run(dump_from_inside, &text, NULL));
    CHECK_CONTAINS(dump_of(loop), "fiber \"fiber\" in dump_from_inside: starting, age ");
    finish(inside);
    CHECK_EQ(count_in(text, "\nfiber "), 4);
    CHECK_CONTAINS(text, "fiber \"fiber\" in dump_from_inside: running, age ");
    CHECK_CONTAINS(text, "fiber \"parent\" in leave_a_child: draining, age ");
    CHECK_CONTAINS(text, "fiber \"source\" in wait_forever: waiting ");
    CHECK_CONTAINS(text, " for never, age ");
    CHECK_CONTAINS(text, ", child of \"parent\"\n");
    CHECK_CONTAINS(text, ", for fiber \"child\\u000a\"\n");
}

TEST(dump, stops_at_the_first_error_of_its_sink) {
    for (int i = 0; i < 200; i++)
        start(loop, pro_never());
    dump_of(loop);
    unsigned calls = 0;
    CHECK_ERROR(pro_loop_dump(loop, refuse_text, &calls), PRO_ENOSPC);
    CHECK_EQ(calls, 1);
    CHECK_ERROR(pro_loop_dump(loop, NULL, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_loop_dump(loop, pro_text_to_file, NULL), PRO_EINVAL);
}
