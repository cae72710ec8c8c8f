/* Reading and writing streams, and rule 5: they keep order. */
#include "support/common.h"

static void on_every_stream(pro_loop *loop, void (*check)(pro_loop *, test_pair)) {
    check(loop, narrow_pair(loop));
    check(loop, unix_pair(loop));
    check(loop, pipe_pair(loop));
}

#define STREAM_TEST(suite, name)                                                                   \
    static void name(pro_loop *loop, test_pair pair);                                              \
    TEST(suite, name) {                                                                            \
        on_every_stream(loop, name);                                                               \
    }                                                                                              \
    static void name(pro_loop *loop, test_pair pair)

STREAM_TEST(read, gives_what_there_is_and_then_end_of_stream_for_good) {
    char text[16] = "";
    probe *reading = start(loop, pro_read(pair.near, text, sizeof text));
    CHECK_QUIET(loop);
    send_text(pair.far, "hello");
    CHECK_BYTES(finish(reading), 5);
    CHECK_TEXT(text, "hello");
    pro_handle_close(pair.far);
    CHECK_GIVES(loop, pro_read(pair.near, text, sizeof text), PRO_EOF);
    CHECK_GIVES(loop, pro_readv(pair.near, &(pro_iovec){text, 1}, 1), PRO_EOF);
    CHECK_GIVES(loop, pro_recv(pair.near), PRO_EOF);
    CHECK_ERROR(finish(start(loop, pro_recv_each(pair.near))), PRO_EOF);
    CHECK_QUIET(loop);
}

STREAM_TEST(read, nothing_to_move_succeeds_at_once) {
    CHECK_BYTES(pro_block_on(loop, pro_read(pair.near, NULL, 0)), 0);
    CHECK_BYTES(pro_block_on(loop, pro_read_exactly(pair.near, NULL, 0)), 0);
    CHECK_BYTES(pro_block_on(loop, pro_readv(pair.near, NULL, 0)), 0);
    CHECK_BYTES(pro_block_on(loop, pro_readv(pair.near, &(pro_iovec){NULL, 0}, 1)), 0);
    CHECK_BYTES(pro_block_on(loop, pro_write(pair.far, NULL, 0)), 0);
    CHECK_BYTES(pro_block_on(loop, pro_writev(pair.far, NULL, 0)), 0);
    CHECK_BYTES(pro_block_on(loop, pro_send(pair.far, buffer_with(loop, ""))), 0);
}

STREAM_TEST(read, exactly_gathers_pieces_and_counts_a_short_end) {
    char text[8] = "";
    probe *reading = start(loop, pro_read_exactly(pair.near, text, 4));
    send_text(pair.far, "ab");
    settle(loop);
    send_text(pair.far, "cdef");
    CHECK_BYTES(finish(reading), 4);
    pro_handle_close(pair.far);
    restart(reading, pro_read_exactly(pair.near, text + 4, 3));
    CHECK_ERROR(finish(reading), PRO_EOF);
    CHECK_EQ(reading->result.bytes, 2);
    CHECK_TEXT(text, "abcdef");
}

STREAM_TEST(read, what_is_left_after_a_short_read_needs_no_new_traffic) {
    send_text(pair.far, "abc");
    expect_text(pair.near, "a");
    CHECK_QUIET(loop);
    pro_handle_close(pair.far);
    settle(loop);
    char text[8];
    CHECK_BYTES(pro_block_on(loop, pro_read(pair.near, text, sizeof text)), 2);
    CHECK_GIVES(loop, pro_read(pair.near, text, sizeof text), PRO_EOF);
}

STREAM_TEST(read, pieces_are_filled_in_order) {
    char text[] = "..-...-..";
    pro_iovec pieces[] = {{NULL, 0}, {text + 7, 2}, {text, 0}, {text, 2}, {text + 3, 3}};
    send_text(pair.far, "abcde");
    CHECK_BYTES(pro_block_on(loop, pro_readv(pair.near, pieces, COUNT_OF(pieces))), 5);
    CHECK_TEXT(text, "cd-e..-ab");
}

STREAM_TEST(write, the_most_pieces_arrive_whole_through_many_short_writes) {
    char *data = test_pattern(2 * MIB);
    pro_iovec pieces[PRO_IOVEC_MAX];
    size_t total = 0;
    for (size_t i = 0; i < PRO_IOVEC_MAX; i++) {
        pieces[i] = (pro_iovec){data + total, i % 7 ? test_random(2 * KIB) : 0};
        total += pieces[i].size;
    }
    probe *writing = start(loop, pro_writev(pair.far, pieces, PRO_IOVEC_MAX));
    expect_bytes(pair.near, data, total);
    CHECK_BYTES(finish(writing), total);
}

STREAM_TEST(order, a_thousand_mixed_writes_reach_a_slow_reader_in_order) {
    enum {
        COUNT = 1000,
        SIZE = 1000
    };
    char *data = test_pattern((size_t)COUNT * SIZE);
    pro_handle *file = open_handle(
        loop, pro_open(test_path("data"), PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0600));
    CHECK_OK(pro_block_on(loop, pro_write_at(file, data, (size_t)COUNT * SIZE, 0)));
    probe *writes[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        char *message = data + i * SIZE;
        pro_iovec halves[] = {{message, 1}, {message + 1, SIZE - 1}};
        pro_request request = pro_write(pair.far, message, SIZE);
        if (i % 4 == 1)
            request = pro_writev(pair.far, halves, 2);
        if (i % 20 == 2)
            request = pro_send_file(pair.far, file, i * SIZE, SIZE);
        if (i % 4 == 3) {
            pro_buffer *buffer = pro_buffer_take(loop);
            memcpy(buffer->data, message, buffer->size = SIZE);
            request = pro_send(pair.far, buffer);
        }
        writes[i] = start(loop, request);
    }
    for (size_t i = 0; i < COUNT; i++) {
        if (i % 100 == 0)
            turns_during(loop, 2 * MS);
        expect_bytes(pair.near, data + i * SIZE, SIZE);
    }
    for (size_t i = 0; i < COUNT; i++) {
        CHECK_BYTES(finish(writes[i]), SIZE);
        CHECK(i == 0 || writes[i - 1]->order < writes[i]->order);
    }
}

STREAM_TEST(order, queued_reads_are_served_in_order) {
    enum {
        COUNT = 200,
        SIZE = 3
    };
    const char *data = test_pattern((size_t)COUNT * SIZE);
    char got[COUNT][SIZE];
    probe *last = NULL;
    for (size_t i = 0; i < COUNT; i++)
        last = start(loop, pro_read_exactly(pair.near, got[i], SIZE));
    CHECK_OK(pro_block_on(loop, pro_write(pair.far, data, sizeof got)));
    CHECK_OK(finish(last));
    CHECK_MEMORY(got, data, sizeof got);
}

TEST(order, a_write_that_is_cut_off_fails_those_behind_it) {
    test_pair pair = unix_pair(loop);
    const char *data = test_pattern(STALL_SIZE);
    probe *first = stalled_write(pair, data);
    probe *queued = start(loop, pro_write(pair.far, "spliced", 7));
    pro_cancel(&first->op);
    probe *before_handler = start(loop, pro_send(pair.far, buffer_with(loop, "spliced")));
    CHECK_ERROR(finish(first), PRO_ECANCELED);
    CHECK_ERROR(finish(queued), PRO_EABORTED);
    CHECK_ERROR(finish(before_handler), PRO_EABORTED);
    expect_bytes(pair.near, data, first->result.bytes);
    send_text(pair.far, "the rest");
    expect_text(pair.near, "the rest");
}

STREAM_TEST(order, a_write_cancelled_before_its_first_byte_harms_no_other) {
    const char *data = test_pattern(STALL_SIZE);
    probe *first = stalled_write(pair, data);
    probe *dropped = start(loop, pro_write(pair.far, "dropped", 7));
    probe *kept = start(loop, pro_write(pair.far, "kept", 4));
    pro_cancel(&dropped->op);
    CHECK_ERROR(finish(dropped), PRO_ECANCELED);
    expect_bytes(pair.near, data, STALL_SIZE);
    expect_text(pair.near, "kept");
    CHECK_OK(finish(first));
    CHECK_OK(finish(kept));
}

TEST(order, a_stalled_write_neither_spins_nor_holds_up_reads) {
    test_pair pair = unix_pair(loop);
    stalled_write(pair, test_pattern(STALL_SIZE));
    CHECK_QUIET(loop);
    send_text(pair.near, "the other way");
    expect_text(pair.far, "the other way");
}

TEST(half_close, follows_the_writes_before_it) {
    test_pair pair = narrow_pair(loop);
    const char *data = test_pattern(STALL_SIZE);
    stalled_write(pair, data);
    probe *closing = start(loop, pro_shutdown(pair.far));
    probe *too_late = start(loop, pro_write(pair.far, "x", 1));
    expect_bytes(pair.near, data, STALL_SIZE);
    CHECK_GIVES(loop, pro_recv(pair.near), PRO_EOF);
    CHECK_OK(finish(closing));
    CHECK_ERROR(finish(too_late), PRO_EPIPE);
}

TEST(half_close, the_client_still_reads_a_large_reply) {
    test_pair pair = tcp_pair(loop);
    send_text(pair.far, "request");
    CHECK_OK(pro_block_on(loop, pro_shutdown(pair.far)));
    expect_text(pair.near, "request");
    CHECK_GIVES(loop, pro_recv(pair.near), PRO_EOF);
    const char *reply = test_pattern(8 * MIB);
    probe *writing = start(loop, pro_write(pair.near, reply, 8 * MIB));
    start(loop, pro_shutdown(pair.near));
    expect_bytes(pair.far, reply, 8 * MIB);
    CHECK_GIVES(loop, pro_recv(pair.far), PRO_EOF);
    CHECK_BYTES(finish(writing), 8 * MIB);
}

TEST(write, its_payload_is_the_callers_again_when_it_completes) {
    test_pair pair = tcp_pair(loop);
    size_t size = 32 * KIB;
    char *payload = test_pattern(size);
    char *got = test_alloc(size);
    probe *writing = start(loop, pro_write(pair.far, payload, size));
    POLL_UNTIL(loop, writing->finals || pro_loop_get_stats(loop).turns > 100);
    if (writing->finals)
        memset(payload, 0, size);
    CHECK_OK(pro_block_on(loop, pro_read_exactly(pair.near, got, size)));
    CHECK_BYTES(finish(writing), size);
    CHECK_MEMORY(got, test_pattern(size), size);
}

TEST(write, the_wrong_end_of_a_pipe_fails) {
    test_pair pair = pipe_pair(loop);
    char byte;
    CHECK_GIVES(loop, pro_write(pair.near, "x", 1), PRO_EBADF);
    CHECK_GIVES(loop, pro_read(pair.far, &byte, 1), PRO_EBADF);
}
