#include "support/async.h"

TEST(stream, a_slow_consumer_gets_every_byte_within_the_bound) {
    enum {
        SIZE = 1 << 20
    };
    test_pair pair = tcp_pair(loop);
    char *sent = test_pattern(SIZE);
    pro_request sending[] = {pro_write(pair.far, sent, SIZE), pro_shutdown(pair.far)};
    start(loop, pro_sequence(sending, NULL, 2));
    pro_stream *stream;
    CHECK_OK(pro_stream_create(loop, pro_recv_each(pair.near), 2, &stream));
    RUN_UNTIL(loop, pro_stream_depth(stream) == 2);
    for (size_t got = 0; got < SIZE;) {
        settle(loop);
        CHECK_LE(pro_stream_depth(stream), 2);
        probe *next = start(loop, pro_next(stream));
        if (test_random(2))
            pro_cancel(&next->op);
        pro_result result = finish(next);
        if (result.error == PRO_ECANCELED)
            continue;
        CHECK_OK(result);
        CHECK_MEMORY(result.buffer->data, sent + got, result.bytes);
        got += result.bytes;
        pro_result_release(&result);
    }
    CHECK_ERROR(pro_block_on(loop, pro_next(stream)), PRO_EOF);
    CHECK_ERROR(pro_block_on(loop, pro_next(stream)), PRO_EOF);
    pro_stream_destroy(stream);
}

TEST(stream, cancelling_the_source_keeps_what_is_queued) {
    pro_stream *stream;
    CHECK_OK(pro_stream_create(loop, pro_interval(PRO_MILLISECOND), 3, &stream));
    RUN_UNTIL(loop, pro_stream_depth(stream) == 3);
    pro_stream_cancel(stream);
    for (int i = 0; i < 3; i++)
        CHECK_OK(pro_block_on(loop, pro_next(stream)));
    CHECK_ERROR(pro_block_on(loop, pro_next(stream)), PRO_ECANCELED);
    pro_stream_destroy(stream);
}

TEST(stream, finishing_fails_waiters_and_frees_the_handle_for_other_reads) {
    test_pair pair = tcp_pair(loop);
    pro_stream *stream;
    CHECK_OK(pro_stream_create(loop, pro_recv_each(pair.near), 0, &stream));
    CHECK_OK(pro_loop_run(loop));
    start_and_cancel(loop, pro_next(stream));
    probe *next = start(loop, pro_next(stream));
    CHECK_OK(pro_block_on(loop, pro_timeout(pro_stream_finish(stream), -1)));
    CHECK_ERROR(finish(next), PRO_ECLOSED);
    send_text(pair.far, "after");
    expect_text(pair.near, "after");
}

TEST(stream, closing_releases_what_is_queued) {
    pro_handle *listener = tcp_listener(loop);
    pro_stream *stream;
    CHECK_OK(pro_stream_create(loop, pro_accept_each(listener), 0, &stream));
    pro_handle *client = connect_to(loop, listener);
    RUN_UNTIL(loop, pro_stream_depth(stream) == 1);
    pro_stream_destroy(stream);
    CHECK_ERROR(pro_block_on(loop, pro_recv(client)), PRO_EOF);
}

TEST(stream, misuse_is_refused) {
    pro_stream *stream;
    CHECK_ERROR(pro_stream_create(loop, pro_interval(1), SIZE_MAX, &stream), PRO_ENOMEM);
    CHECK_ERROR(pro_stream_create(loop, pro_nop(), 0, &stream), PRO_EINVAL);
    CHECK_ERROR(pro_block_on(loop, pro_next(stream)), PRO_EINVAL);
}
