/* Rule 3: cancelling loses nothing. */
#include "support/common.h"

static void check_cancels(pro_loop *loop, pro_request request) {
    for (int reached_kernel = 0; reached_kernel < 2; reached_kernel++) {
        probe *waiting = start(loop, request);
        if (reached_kernel)
            settle(loop);
        pro_cancel(&waiting->op);
        pro_cancel(&waiting->op);
        CHECK_ERROR(finish(waiting), PRO_ECANCELED);
        pro_cancel(&waiting->op);
        settle(loop);
        CHECK_EQ(waiting->finals, 1);
        CHECK_EQ(waiting->result.bytes, 0);
    }
}

TEST(cancel, ends_every_kind_of_wait_once) {
    char byte;
    pro_handle *sources[] = {tcp_pair(loop).near, pipe_pair(loop).near, udp_socket(loop)};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        check_cancels(loop, pro_read(sources[i], &byte, 1));
        check_cancels(loop, pro_readv(sources[i], &(pro_iovec){&byte, 1}, 1));
        check_cancels(loop, pro_recv(sources[i]));
        check_cancels(loop, pro_recv_each(sources[i]));
        check_cancels(loop, pro_ready(sources[i], PRO_READABLE));
        check_cancels(loop, pro_ready_each(sources[i], PRO_READABLE));
    }
    check_cancels(loop, pro_recv_from(sources[2], &byte, 1, NULL));
    check_cancels(loop, pro_accept(tcp_listener(loop)));
    check_cancels(loop, pro_accept_each(tcp_listener(loop)));
    check_cancels(loop, pro_never());
    check_cancels(loop, pro_sleep(AN_HOUR));
    check_cancels(loop, pro_interval(AN_HOUR));
}

TEST(cancel, does_nothing_to_a_zeroed_op) {
    probe unused = {.loop = loop};
    pro_cancel(&unused.op);
    pro_pause(&unused.op);
    pro_resume(&unused.op);
    pro_launch(&unused.op);
    pro_set_deadline(&unused.op, 1);
    CHECK(!pro_in_flight(&unused.op));
    restart(&unused, pro_sleep(MS));
    CHECK_OK(finish(&unused));
}

typedef struct second_try {
    probe probe;
    pro_request request;
} second_try;

static void cancel_and_resubmit(pro_op *op, pro_result result, void *arg) {
    second_try *next = arg;
    CHECK_ERROR(result, PRO_ECANCELED);
    pro_cancel(op);
    restart(&next->probe, next->request);
    next->probe.finals = 0;
    pro_loop_stop(next->probe.loop);
}

TEST(cancel, never_hits_the_next_use_of_the_op) {
    test_pair pair = tcp_pair(loop);
    char byte;
    second_try next = {.probe.loop = loop, .request = pro_read(pair.near, &byte, 1)};
    for (int round = 0; round < 100; round++) {
        CHECK_OK(pro_submit(loop, &next.probe.op, next.request, cancel_and_resubmit, &next));
        if (round % 2)
            settle(loop);
        pro_cancel(&next.probe.op);
        CHECK_OK(pro_loop_run(loop));
        settle(loop);
        send_text(pair.far, "x");
        CHECK_BYTES(finish(&next.probe), 1);
        CHECK_EQ(next.probe.finals, 1);
    }
}

TEST(cancel, an_op_that_finished_first_keeps_its_result) {
    probe *done = start(loop, pro_fail(PRO_EIO));
    pro_cancel(&done->op);
    CHECK_ERROR(finish(done), PRO_EIO);
}

/* The peer is on another loop, so a ring finishes each op while its own loop stands still. A ring
 * that defers its work would let the cancel win every time. */
TEST(cancel, what_the_kernel_had_already_taken_is_delivered_or_kept) {
    pro_loop *still = test_loop(&(pro_loop_options){.disable_features = PRO_FEATURE_DEFER_TASKRUN});
    for (int repeating = 0; repeating < 2; repeating++) {
        pro_handle *listener = tcp_listener(still);
        probe *taking = start(still, repeating ? pro_accept_each(listener) : pro_accept(listener));
        settle(still);
        pro_handle *peer = connect_to(loop, listener);
        pro_cancel(&taking->op);
        pro_handle *near = finish(taking).error ? open_handle(still, pro_accept(listener))
                                                : keep(taking->result.handle);

        restart(taking, repeating ? pro_recv_each(near) : pro_recv(near));
        settle(still);
        send_text(peer, "pooled");
        pro_cancel(&taking->op);
        if (finish(taking).error)
            expect_text(near, "pooled");
        else
            CHECK_BYTES(taking->result, 6);
        pro_result_release(&taking->result);

        char byte = 0;
        restart(taking, pro_read(near, &byte, 1));
        settle(still);
        send_text(peer, "x");
        pro_cancel(&taking->op);
        if (finish(taking).error)
            expect_text(near, "x");
        else
            CHECK(taking->result.bytes == 1 && byte == 'x');
    }
}

TEST(cancel, a_queued_read_leaves_its_neighbours_alone) {
    test_pair pair = tcp_pair(loop);
    char bytes[4] = "...";
    probe *reads[3];
    for (size_t i = 0; i < 3; i++)
        reads[i] = start(loop, pro_read(pair.near, bytes + i, 1));
    pro_cancel(&reads[1]->op);
    CHECK_ERROR(finish(reads[1]), PRO_ECANCELED);
    send_text(pair.far, "ab");
    CHECK_BYTES(finish(reads[2]), 1);
    CHECK_TEXT(bytes, "a.b");
}

TEST(cancel, a_partial_read_reports_its_count) {
    test_pair pair = unix_pair(loop);
    char text[8] = "";
    send_text(pair.far, "abc");
    probe *reading = start(loop, pro_read_exactly(pair.near, text, 7));
    POLL_UNTIL(loop, pro_loop_get_stats(loop).turns > 50);
    pro_cancel(&reading->op);
    CHECK_ERROR(finish(reading), PRO_ECANCELED);
    CHECK_EQ(reading->result.bytes, strlen(text));
    expect_text(pair.near, &"abc"[reading->result.bytes]);
}

TEST(cancel, a_partial_write_reports_exactly_what_the_peer_gets) {
    test_pair pairs[] = {narrow_pair(loop), unix_pair(loop), pipe_pair(loop)};
    const char *data = test_pattern(STALL_SIZE);
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        probe *writing = stalled_write(pairs[i], data);
        pro_cancel(&writing->op);
        pro_handle_close(pairs[i].far);
        char *got = test_alloc(STALL_SIZE);
        pro_result read = pro_block_on(loop, pro_read_exactly(pairs[i].near, got, STALL_SIZE));
        CHECK_ERROR(read, PRO_EOF);
        CHECK_ERROR(finish(writing), PRO_ECANCELED);
        CHECK_EQ(writing->result.bytes, read.bytes);
        CHECK_MEMORY(got, data, read.bytes);
    }
}

typedef struct numbered {
    pro_op op;
    const char *expected;
    size_t received;
    char landing[64];
} numbered;

static void check_next_bytes(pro_op *op, pro_result result, void *arg) {
    numbered *stream = arg;
    (void)op;
    CHECK(!result.error || result.error == PRO_ECANCELED || result.error == PRO_ETIMEDOUT);
    const char *got = result.type == PRO_VALUE_BUFFER ? result.buffer->data : stream->landing;
    CHECK_MEMORY(got, stream->expected + stream->received, result.bytes);
    stream->received += result.bytes;
    pro_result_release(&result);
}

static pro_request any_read(pro_handle *handle, numbered *stream) {
    size_t size = 1 + test_random(sizeof stream->landing);
    switch (test_random(4)) {
    case 0:
        return pro_read(handle, stream->landing, size);
    case 1:
        return pro_read_exactly(handle, stream->landing, size);
    case 2:
        return pro_recv(handle);
    default:
        return pro_recv_each(handle);
    }
}

static void stream_through_cancelled_reads(test_pair pair, int reads) {
    pro_loop *loop = pro_handle_loop(pair.near);
    numbered stream = {.expected = test_pattern(MIB)};
    probe *writing = start(loop, pro_nop());
    size_t sent = 0;
    for (int i = 0; i < reads; i++) {
        pro_request request = any_read(pair.near, &stream);
        bool timed = test_random(16) == 0;
        if (timed)
            request = pro_timeout(request, test_random(100) * PRO_MICROSECOND);
        CHECK_OK(pro_submit(loop, &stream.op, request, check_next_bytes, &stream));
        for (uint32_t steps = test_random(4); steps > 0; steps--) {
            if (test_random(2) && !pro_in_flight(&writing->op)) {
                size_t size = 1 + test_random(32);
                restart(writing, pro_write(pair.far, stream.expected + sent, size));
                sent += size;
            } else {
                CHECK_OK(pro_loop_run_once(loop, 0));
            }
        }
        if (!timed)
            pro_cancel(&stream.op);
        RUN_UNTIL(loop, !pro_in_flight(&stream.op));
    }
    expect_bytes(pair.near, stream.expected + stream.received, sent - stream.received);
    CHECK_OK(finish(writing));
    CHECK_EQ(pro_loop_get_stats(loop).buffers_lent, 0);
}

TEST(cancel, ten_thousand_cancelled_socket_reads_leave_no_gap_and_no_repeat) {
    stream_through_cancelled_reads(tcp_pair(loop), 10000);
}

TEST(cancel, cancelled_pipe_reads_leave_no_gap_and_no_repeat) {
    stream_through_cancelled_reads(pipe_pair(loop), 2000);
}

static void count_accepted(pro_op *op, pro_result result, void *accepted) {
    (void)op;
    if (result.error) {
        CHECK_ERROR(result, PRO_ECANCELED);
        return;
    }
    count_call(accepted);
    /* A reset leaves no port in TIME_WAIT. */
    CHECK_OK(pro_socket_reset(result.handle));
    pro_handle_release(result.handle);
}

TEST(cancel, five_thousand_connects_against_cancelled_accepts_are_all_delivered) {
    pro_handle *listener = tcp_listener(loop);
    pro_address address = address_of(listener);
    size_t descriptors = open_descriptors();
    probe connecting = {.loop = loop};
    pro_op accepting = {0};
    unsigned accepted = 0;
    for (unsigned connected = 1; connected <= 5000; connected++) {
        restart(&connecting, pro_connect_to(&address, NULL));
        while (accepted < connected) {
            pro_request request = test_random(2) ? pro_accept(listener) : pro_accept_each(listener);
            CHECK_OK(pro_submit(loop, &accepting, request, count_accepted, &accepted));
            if (test_random(2))
                CHECK_OK(pro_loop_run_once(loop, test_random(2) * 50 * PRO_MICROSECOND));
            pro_cancel(&accepting);
            RUN_UNTIL(loop, !pro_in_flight(&accepting));
        }
        pro_result client = finish(&connecting);
        CHECK(!client.error || client.error == PRO_ECONNRESET);
        pro_result_release(&client);
    }
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(accepted, 5000);
    CHECK_EQ(open_descriptors(), descriptors);
}

TEST(cancel, a_cancelled_connect_or_open_delivers_its_handle_or_closes_it) {
    pro_address address = address_of(tcp_listener(loop));
    const char *path = test_path("file");
    size_t descriptors = open_descriptors();
    for (int round = 0; round < 120; round++) {
        probe *opening = start(loop, round % 2 ? pro_connect_to(&address, NULL)
                                               : pro_open(path, PRO_OPEN_CREATE, 0600));
        for (int turn = 0; turn < round % 3; turn++)
            CHECK_OK(pro_loop_run_once(loop, 0));
        pro_cancel(&opening->op);
        pro_result result = finish(opening);
        CHECK_ERROR(result, result.type == PRO_VALUE_HANDLE ? 0 : PRO_ECANCELED);
        pro_result_release(&result);
    }
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(pro_loop_get_stats(loop).handles_open, 1);
    CHECK_EQ(open_descriptors(), descriptors);
}
