/* Creating, running, stopping and describing a loop. */
#include "support/common.h"

static void check_refused(pro_loop_options options, int error, const char *cause) {
    pro_loop *loop = (pro_loop *)&options;
    pro_reason why;
    CHECK_ERROR(pro_loop_create(&loop, &options, &why), error);
    CHECK(!loop);
    CHECK_CONTAINS(why.text, cause);
    CHECK_ERROR(pro_loop_create(&loop, &options, NULL), error);
}

BARE_TEST(loop, needs_no_options) {
    pro_loop *loop;
    CHECK_OK(pro_loop_create(&loop, NULL, NULL));
    CHECK_OK(pro_block_on(loop, pro_nop()));
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_OK(pro_loop_destroy(NULL));
    CHECK_ERROR(pro_loop_create(NULL, NULL, NULL), PRO_EINVAL);
}

BARE_TEST(loop, an_unknown_backend_is_named) {
    check_refused((pro_loop_options){.backend = "abacus%s"}, PRO_EBACKEND, "abacus%s");
}

BARE_TEST(loop, an_option_out_of_range_is_named) {
    check_refused((pro_loop_options){.buffer_size = 63}, PRO_EINVAL, "buffer_size");
    check_refused((pro_loop_options){.buffer_size = 16 * MIB + 1}, PRO_EINVAL, "buffer_size");
    check_refused((pro_loop_options){.buffer_pool_bytes = 1}, PRO_EINVAL, "buffer_pool_bytes");
    check_refused((pro_loop_options){.ring_entries = 32769}, PRO_EINVAL, "ring_entries");
    check_refused((pro_loop_options){.ring_entries = 64, .completion_entries = 8}, PRO_EINVAL,
                  "completion_entries");
    check_refused((pro_loop_options){.allocator = &(pro_allocator){0}}, PRO_EINVAL, "allocator");
}

BARE_TEST(loop, one_option_alone_is_enough) {
    pro_loop_options alone[] = {{.buffer_size = 64}, {.buffer_size = 16 * MIB},
                                {.ring_entries = 1}, {.completion_entries = 4096},
                                {.turn_budget = 1},  {.buffers_per_handle = 1},
                                {.inbox_limit = 1},  {.buffer_size = 1000}};
    for (size_t i = 0; i < COUNT_OF(alone); i++) {
        pro_loop *loop = test_loop(&alone[i]);
        test_pair pair = unix_pair(loop);
        probe *receiving = start(loop, pro_recv_each(pair.near));
        send_text(pair.far, "hello");
        RUN_UNTIL(loop, receiving->bytes == 5);
    }
}

TEST(loop, describes_its_defaults) {
    pro_loop_info info = pro_loop_describe(loop);
    CHECK_EQ(info.buffer_size, 128 * KIB);
    CHECK_EQ(info.buffer_pool_bytes, 256 * MIB);
    CHECK_EQ(info.buffers_per_handle, 32);
    CHECK_EQ(info.turn_budget, 256);
    CHECK_EQ(info.inbox_limit, 16384);
    CHECK_EQ(info.file_threads, 32);
    CHECK_GE(info.work_threads, 4);
    bool ring = strcmp(info.backend, "uring") == 0;
    CHECK_EQ(info.ring_entries, ring ? 1024 : 0);
    CHECK_EQ(info.completion_entries, ring ? 4096 : 0);
}

TEST(loop, uses_no_feature_that_was_disabled_or_not_opted_into) {
    settle(loop);
    pro_loop_options options = test_options(NULL);
    uint32_t opt_in = PRO_FEATURE_SQPOLL;
    uint32_t forbidden = options.disable_features | (opt_in & ~options.enable_features);
    CHECK_EQ(pro_loop_describe(loop).features & forbidden, 0);
}

TEST(loop, works_without_any_one_feature) {
    settle(loop);
    for (uint32_t bit = 1; bit < PRO_FEATURE_ALL; bit <<= 1) {
        CHECK(pro_feature_name(bit));
        if (!(pro_loop_describe(loop).features & bit))
            continue;
        pro_loop *other = test_loop(&(pro_loop_options){.disable_features = bit});
        test_pair pair = tcp_pair(other);
        probe *receiving = start(other, pro_recv_each(pair.near));
        send_text(pair.far, "hello");
        RUN_UNTIL(other, receiving->bytes == 5);
        CHECK_EQ(pro_loop_describe(other).features & bit, 0);
    }
}

BARE_TEST(loop, names_its_features_backends_and_version) {
    CHECK_TEXT(pro_feature_name(PRO_FEATURE_DEFER_TASKRUN), "defer_taskrun");
    CHECK(!pro_feature_name(0) && !pro_feature_name(3) && !pro_feature_name(PRO_FEATURE_ALL + 1));
    size_t count = 0;
    while (pro_backend_name(count))
        count++;
    CHECK_TEXT(pro_backend_name(count - 1), "poll");
    CHECK(!pro_backend_name(SIZE_MAX));
    CHECK_TEXT(pro_version(), PROACTOR_VERSION);
}

TEST(loop, counts_ops_and_handles) {
    test_pair pair = unix_pair(loop);
    pro_loop_stats before = pro_loop_get_stats(loop);
    CHECK_EQ(before.handles_open, 2);
    CHECK_EQ(before.ops_in_flight, 0);
    probe *waiting = start(loop, pro_never());
    CHECK_EQ(pro_loop_get_stats(loop).ops_in_flight, 1);
    CHECK_EQ(pro_loop_get_stats(loop).ops_submitted, before.ops_submitted + 1);
    CHECK_OK(pro_loop_run_once(loop, 0));
    CHECK_EQ(pro_loop_get_stats(loop).turns, before.turns + 1);
    pro_cancel(&waiting->op);
    CHECK_OK(pro_block_on(loop, pro_close(pair.near)));
    CHECK_EQ(pro_loop_get_stats(loop).handles_open, 1);
    CHECK_EQ(pro_loop_get_stats(loop).ops_in_flight, 0);
}

TEST(run, ends_when_only_background_ops_remain) {
    CHECK_OK(pro_loop_run(loop));
    probe *ticking = start(loop, pro_background(pro_interval(MS)));
    probe *accepting = start(loop, pro_background(pro_accept_each(tcp_listener(loop))));
    probe *sleeping = start(loop, pro_sleep(5 * MS));
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(sleeping->finals, 1);
    CHECK(pro_in_flight(&ticking->op) && pro_in_flight(&accepting->op));
}

static void resubmit_in_background(pro_op *op, pro_result result, void *loop) {
    if (!result.error)
        CHECK_OK(pro_submit(loop, op, pro_background(pro_nop()), resubmit_in_background, loop));
}

TEST(run, ends_despite_an_endless_chain_of_background_ops) {
    pro_op *op = test_alloc(sizeof *op);
    resubmit_in_background(op, (pro_result){0}, loop);
    CHECK_OK(pro_loop_run(loop));
    CHECK(pro_in_flight(op));
}

TEST(run, block_on_waits_for_a_background_request_and_for_nothing_else) {
    probe *waiting = start(loop, pro_never());
    CHECK_OK(pro_block_on(loop, pro_background(pro_sleep(2 * MS))));
    CHECK_EQ(waiting->finals, 0);
}

TEST(run, once_returns_after_its_timeout) {
    start(loop, pro_never());
    settle(loop);
    CHECK_OK(pro_loop_run_once(loop, -1));
    pro_time end = pro_now() + 30 * MS;
    uint64_t turns = 0;
    for (; pro_now() < end; turns++)
        CHECK_OK(pro_loop_run_once(loop, 10 * MS));
    CHECK_LE(turns, 6);
}

static void stop_loop(pro_op *op, pro_result result, void *loop) {
    (void)op, (void)result;
    pro_loop_stop(loop);
}

TEST(run, stop_leaves_ops_in_flight_and_applies_once) {
    probe *waiting = start(loop, pro_never());
    pro_op op = {0};
    CHECK_OK(pro_submit(loop, &op, pro_sleep(MS), stop_loop, loop));
    CHECK_OK(pro_loop_run(loop));
    CHECK(pro_in_flight(&waiting->op) && !pro_in_flight(&op));
    pro_set_deadline(&waiting->op, pro_now() + 5 * MS);
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(waiting->finals, 1);
}

TEST(run, an_early_stop_waits_for_the_next_run) {
    start(loop, pro_never());
    pro_loop_stop(loop);
    CHECK_OK(pro_block_on(loop, pro_sleep(2 * MS)));
    CHECK_OK(pro_loop_run(loop));
}

static void try_nesting(pro_op *op, pro_result result, void *loop) {
    (void)op, (void)result;
    CHECK_ERROR(pro_loop_run(loop), PRO_ENESTED);
    CHECK_ERROR(pro_loop_run_once(loop, 0), PRO_ENESTED);
    CHECK_GIVES(loop, pro_send(NULL, buffer_with(loop, "discarded")), PRO_ENESTED);
}

TEST(run, is_not_reentrant) {
    pro_op op = {0};
    CHECK_OK(pro_submit(loop, &op, pro_nop(), try_nesting, loop));
    CHECK_OK(pro_loop_run(loop));
    CHECK(!pro_in_flight(&op));
    CHECK_EQ(pro_loop_get_stats(loop).buffers_lent, 0);
}

TEST(run, an_idle_server_is_never_woken) {
    test_pair pair = tcp_pair(loop);
    start(loop, pro_accept_each(tcp_listener(loop)));
    start(loop, pro_timeout(pro_recv_each(pair.near), AN_HOUR));
    start(loop, pro_recv(pair.far));
    settle(loop);
    CHECK_LE(turns_during(loop, 300 * MS), 5);
}
