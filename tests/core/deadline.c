/* Rule 4: any request takes a deadline, and a handle an idle timeout. */
#include "support/common.h"

TEST(deadline, ends_any_wait_and_never_early) {
    char byte;
    pro_request requests[] = {pro_never(),
                              pro_sleep(AN_HOUR),
                              pro_interval(AN_HOUR),
                              pro_read(tcp_pair(loop).near, &byte, 1),
                              pro_recv_each(pipe_pair(loop).near),
                              pro_accept(tcp_listener(loop)),
                              pro_accept_each(tcp_listener(loop)),
                              pro_ready(udp_socket(loop), PRO_READABLE)};
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        pro_time before = pro_now();
        CHECK_ERROR(finish(start(loop, pro_timeout(requests[i], 3 * MS))), PRO_ETIMEDOUT);
        CHECK_GE(pro_now() - before, 3 * MS);
    }
}

TEST(deadline, the_earliest_wins) {
    pro_time far = pro_now() + AN_HOUR;
    CHECK_GIVES(loop, pro_timeout(pro_timeout(pro_never(), MS), AN_HOUR), PRO_ETIMEDOUT);
    CHECK_GIVES(loop, pro_timeout(pro_timeout(pro_never(), AN_HOUR), MS), PRO_ETIMEDOUT);
    CHECK_GIVES(loop, pro_deadline(pro_timeout(pro_never(), MS), far), PRO_ETIMEDOUT);
    CHECK_GIVES(loop, pro_deadline(pro_deadline(pro_never(), pro_now()), far), PRO_ETIMEDOUT);
    CHECK_GIVES(loop, pro_timeout(pro_deadline(pro_never(), pro_now()), AN_HOUR), PRO_ETIMEDOUT);
}

TEST(deadline, one_that_has_passed_starts_nothing) {
    test_pair pair = unix_pair(loop);
    pro_request write = pro_write(pair.far, "late", 4);
    pro_time passed[] = {0, -1, INT64_MIN};
    for (size_t i = 0; i < COUNT_OF(passed); i++) {
        CHECK_GIVES(loop, pro_timeout(write, passed[i]), PRO_ETIMEDOUT);
        CHECK_GIVES(loop, pro_deadline(write, passed[i]), PRO_ETIMEDOUT);
    }
    CHECK_GIVES(loop, pro_deadline(pro_send(pair.far, buffer_with(loop, "late")), pro_now()),
                PRO_ETIMEDOUT);
    CHECK_EQ(pro_loop_get_stats(loop).buffers_lent, 0);
    send_text(pair.far, "first");
    expect_text(pair.near, "first");
}

TEST(deadline, one_that_passes_in_the_queue_starts_nothing) {
    test_pair pair = unix_pair(loop);
    start(loop, pro_write(pair.far, "a", 1));
    probe *late = start(loop, pro_timeout(pro_write(pair.far, "b", 1), MS));
    pro_time passed = pro_now() + 5 * MS;
    WAIT_UNTIL(pro_now() > passed);
    CHECK_ERROR(finish(late), PRO_ETIMEDOUT);
    send_text(pair.far, "c");
    expect_text(pair.near, "ac");
}

TEST(deadline, a_huge_one_does_not_wrap_around) {
    CHECK_OK(pro_block_on(loop, pro_timeout(pro_sleep(2 * MS), PRO_FOREVER)));
    CHECK_OK(pro_block_on(loop, pro_timeout(pro_sleep(2 * MS), PRO_FOREVER - 1)));
    CHECK_OK(pro_block_on(loop, pro_deadline(pro_sleep(2 * MS), PRO_FOREVER - 1)));
    start(loop, pro_sleep(MS));
    CHECK_OK(pro_loop_run_once(loop, PRO_FOREVER - 1));
}

TEST(deadline, counts_from_submission_and_includes_time_in_a_queue) {
    test_pair pair = tcp_pair(loop);
    char bytes[2];
    pro_request second = pro_timeout(pro_read(pair.near, bytes + 1, 1), 5 * MS);
    probe *first = start(loop, pro_read(pair.near, bytes, 1));
    turns_during(loop, 10 * MS);
    pro_time before = pro_now();
    CHECK_GIVES(loop, second, PRO_ETIMEDOUT);
    CHECK_GE(pro_now() - before, 5 * MS);
    CHECK_EQ(first->finals, 0);
}

TEST(deadline, can_be_moved_either_way_and_removed) {
    probe *sooner = start(loop, pro_timeout(pro_never(), AN_HOUR));
    probe *added = start(loop, pro_sleep(AN_HOUR));
    probe *later = start(loop, pro_timeout(pro_never(), 200 * MS));
    pro_set_deadline(&later->op, pro_now() + AN_HOUR);
    probe *removed = start(loop, pro_timeout(pro_never(), 200 * MS));
    pro_set_deadline(&removed->op, PRO_FOREVER);
    pro_set_deadline(&sooner->op, pro_now() + MS);
    pro_set_deadline(&added->op, 0);
    CHECK_ERROR(finish(sooner), PRO_ETIMEDOUT);
    CHECK_ERROR(finish(added), PRO_ETIMEDOUT);
    turns_during(loop, 220 * MS);
    CHECK_EQ(later->finals + removed->finals, 0);
}

TEST(deadline, does_not_outlive_its_op) {
    probe *reused = start(loop, pro_timeout(pro_nop(), 10 * MS));
    finish(reused);
    restart(reused, pro_sleep(30 * MS));
    CHECK_OK(finish(reused));
}

TEST(deadline, the_first_reason_for_a_cancel_is_the_one_reported) {
    probe *reading = start(loop, pro_recv(tcp_pair(loop).near));
    settle(loop);
    pro_cancel(&reading->op);
    pro_set_deadline(&reading->op, 1);
    CHECK_ERROR(finish(reading), PRO_ECANCELED);
}

TEST(deadline, a_write_that_times_out_can_be_continued) {
    test_pair pair = unix_pair(loop);
    const char *data = test_pattern(STALL_SIZE);
    probe *writing = stalled_write(pair, data);
    pro_set_deadline(&writing->op, pro_now() + MS);
    CHECK_ERROR(finish(writing), PRO_ETIMEDOUT);
    size_t sent = writing->result.bytes;
    restart(writing, pro_write(pair.far, data + sent, STALL_SIZE - sent));
    expect_bytes(pair.near, data, STALL_SIZE);
    CHECK_BYTES(finish(writing), STALL_SIZE - sent);
}

TEST(idle_timeout, ends_every_waiting_op_and_leaves_the_handle_open) {
    test_pair pair = tcp_pair(loop);
    CHECK_OK(pro_handle_set_idle_timeout(pair.near, 10 * MS));
    turns_during(loop, 20 * MS);
    for (int round = 0; round < 2; round++) {
        pro_time before = pro_now();
        probe *first = start(loop, pro_recv_each(pair.near));
        probe *queued = start(loop, pro_recv(pair.near));
        CHECK_ERROR(finish(first), PRO_ETIMEDOUT);
        CHECK_GE(pro_now() - before, 10 * MS);
        CHECK_ERROR(finish(queued), PRO_ETIMEDOUT);
    }
    CHECK_OK(pro_handle_set_idle_timeout(pair.near, 0));
    probe *receiving = start(loop, pro_recv_each(pair.near));
    turns_during(loop, 30 * MS);
    send_text(pair.far, "still here");
    RUN_UNTIL(loop, receiving->bytes == 10 || receiving->finals);
    CHECK_EQ(receiving->finals, 0);
}

TEST(idle_timeout, counts_from_the_last_byte) {
    test_pair pair = unix_pair(loop);
    CHECK_OK(pro_handle_set_idle_timeout(pair.near, 100 * MS));
    char bytes[100];
    pro_time sent_at[9] = {pro_now()};
    probe *reading = start(loop, pro_read_exactly(pair.near, bytes, sizeof bytes));
    for (size_t i = 1; i < COUNT_OF(sent_at); i++) {
        turns_during(loop, 20 * MS);
        sent_at[i] = pro_now();
        send_text(pair.far, "x");
    }
    CHECK_ERROR(finish(reading), PRO_ETIMEDOUT);
    /* A stalled machine may let it expire between two bytes, and that is no fault. */
    size_t count = reading->result.bytes;
    if (count == COUNT_OF(sent_at) - 1)
        CHECK_GE(pro_now() - sent_at[count], 100 * MS);
    else
        CHECK_GE(sent_at[count + 1] - sent_at[count ? count - 1 : 0], 60 * MS);
}

TEST(idle_timeout, applies_to_ops_that_already_wait_and_keeps_no_loop_running) {
    test_pair pair = tcp_pair(loop);
    probe *receiving = start(loop, pro_recv(pair.near));
    settle(loop);
    CHECK_OK(pro_handle_set_idle_timeout(pair.near, 2 * MS));
    CHECK_ERROR(finish(receiving), PRO_ETIMEDOUT);
    CHECK_QUIET(loop);
    CHECK_OK(pro_handle_set_idle_timeout(pair.near, PRO_FOREVER - 1));
    send_text(pair.far, "x");
    expect_text(pair.near, "x");
    CHECK_OK(pro_loop_run(loop));
}

TEST(idle_timeout, bad_arguments_are_refused) {
    pro_handle *socket = unix_pair(loop).near;
    CHECK_ERROR(pro_handle_set_idle_timeout(NULL, MS), PRO_EINVAL);
    CHECK_ERROR(pro_handle_set_idle_timeout(socket, -1), PRO_EINVAL);
    pro_handle_close(socket);
    CHECK_ERROR(pro_handle_set_idle_timeout(socket, MS), PRO_ECLOSED);
}
