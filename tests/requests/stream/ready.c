/* Readiness as a request. */
#include "support/common.h"

static int64_t events_of(pro_handle *handle, unsigned interest) {
    pro_result result = pro_block_on(pro_handle_loop(handle), pro_ready(handle, interest));
    CHECK_OK(result);
    CHECK_EQ(result.type, PRO_VALUE_NUMBER);
    return result.number;
}

TEST(ready, is_level_triggered_and_reports_only_what_was_asked) {
    test_pair pair = tcp_pair(loop);
    CHECK_EQ(events_of(pair.near, PRO_READABLE | PRO_WRITABLE), PRO_WRITABLE);
    send_text(pair.far, "x");
    for (int i = 0; i < 3; i++)
        CHECK_EQ(events_of(pair.near, PRO_READABLE), PRO_READABLE);
    CHECK_EQ(events_of(pair.near, PRO_READABLE | PRO_WRITABLE), PRO_READABLE | PRO_WRITABLE);
    CHECK_QUIET(loop);
    expect_text(pair.near, "x");
    CHECK_GIVES(loop, pro_timeout(pro_ready(pair.near, PRO_READABLE), 5 * MS), PRO_ETIMEDOUT);
}

TEST(ready, repeats_once_a_turn_while_the_event_holds) {
    test_pair pair = unix_pair(loop);
    send_text(pair.far, "x");
    uint64_t turns = pro_loop_get_stats(loop).turns;
    probe *watching = start(loop, pro_ready_each(pair.near, PRO_READABLE));
    RUN_UNTIL(loop, watching->results >= 20);
    CHECK_LE(watching->results, pro_loop_get_stats(loop).turns - turns);
    expect_text(pair.near, "x");
    turns_during(loop, 5 * MS);
    CHECK_QUIET(loop);
}

TEST(ready, the_interest_can_change_in_flight) {
    test_pair pair = unix_pair(loop);
    probe *watching = start(loop, pro_ready_each(pair.near, 0));
    CHECK_QUIET(loop);
    CHECK_EQ(watching->results, 0);
    CHECK_OK(pro_set_interest(&watching->op, PRO_READABLE));
    settle(loop);
    CHECK_OK(pro_set_interest(&watching->op, PRO_WRITABLE));
    RUN_UNTIL(loop, watching->results > 0);
    CHECK_EQ(watching->latest.number, PRO_WRITABLE);
    CHECK_OK(pro_set_interest(&watching->op, PRO_READABLE));
    unsigned results = watching->results;
    CHECK_QUIET(loop);
    CHECK_EQ(watching->results, results);
    send_text(pair.far, "x");
    RUN_UNTIL(loop, watching->results > results);
    CHECK_EQ(watching->latest.number, PRO_READABLE);
    pro_pause(&watching->op);
    CHECK_QUIET(loop);
}

TEST(ready, only_a_readiness_op_in_flight_has_an_interest) {
    probe *watching = start(loop, pro_ready(unix_pair(loop).near, 0));
    CHECK_ERROR(pro_set_interest(&watching->op, 1U << 20), PRO_EINVAL);
    CHECK_OK(pro_set_interest(&watching->op, PRO_WRITABLE));
    CHECK_EQ(finish(watching).number, PRO_WRITABLE);
    CHECK_ERROR(pro_set_interest(&watching->op, PRO_READABLE), PRO_EINVAL);
    CHECK_ERROR(pro_set_interest(&start(loop, pro_never())->op, PRO_READABLE), PRO_EINVAL);
    CHECK_ERROR(pro_set_interest(&(pro_op){0}, PRO_READABLE), PRO_EINVAL);
}

TEST(ready, a_hangup_or_fault_comes_with_what_was_asked) {
    test_pair pipe = pipe_pair(loop);
    pro_handle_close(pipe.far);
    CHECK_EQ(events_of(pipe.near, PRO_READABLE), PRO_READABLE | PRO_HANGUP);
    test_pair pair = tcp_pair(loop);
    CHECK_OK(pro_socket_reset(pair.far));
    int64_t events = events_of(pair.near, PRO_READABLE);
    CHECK((events & PRO_READABLE) && (events & PRO_FAULT));
}

TEST(ready, a_peers_half_close_does_not_wake_a_writer) {
    test_pair pair = unix_pair(loop);
    stalled_write(pair, test_pattern(STALL_SIZE));
    probe *watching = start(loop, pro_ready_each(pair.far, PRO_WRITABLE));
    CHECK_OK(pro_block_on(loop, pro_shutdown(pair.near)));
    CHECK_QUIET(loop);
    CHECK_EQ(watching->results, 0);
}

TEST(ready, several_ops_watch_one_handle_beside_a_read) {
    test_pair pair = unix_pair(loop);
    char byte;
    probe *ops[] = {start(loop, pro_ready(pair.near, PRO_READABLE)),
                    start(loop, pro_read(pair.near, &byte, 1)),
                    start(loop, pro_ready(pair.near, PRO_READABLE))};
    CHECK_EQ(events_of(pair.near, PRO_WRITABLE), PRO_WRITABLE);
    send_text(pair.far, "xy");
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        CHECK_OK(finish(ops[i]));
}

TEST(ready, data_that_waits_in_the_handle_counts) {
    test_pair pair = unix_pair(loop);
    probe *receiving = paused_receive(pair, "x");
    pro_cancel(&receiving->op);
    finish(receiving);
    CHECK_EQ(events_of(pair.near, PRO_READABLE), PRO_READABLE);
}

TEST(ready, a_file_always_is) {
    pro_handle *file = file_with(loop, "file", "", 0);
    CHECK_EQ(events_of(file, PRO_READABLE | PRO_WRITABLE), PRO_READABLE | PRO_WRITABLE);
    probe *watching = start(loop, pro_ready_each(file, PRO_READABLE));
    RUN_UNTIL(loop, watching->results >= 3);
}

TEST(ready, a_file_without_interest_waits_for_one) {
    probe *watching = start(loop, pro_ready(file_with(loop, "file", "", 0), 0));
    CHECK_QUIET(loop);
    CHECK_OK(pro_set_interest(&watching->op, PRO_READABLE));
    CHECK_EQ(finish(watching).number, PRO_READABLE);
}
