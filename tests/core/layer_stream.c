/* The contract of a stream, on a layered handle. */
#include "support/layers.h"

/* One exchange each way, which gets any handshake out of the way. */
static test_pair warmed(test_pair pair) {
    pro_loop *loop = pro_handle_loop(pair.near);
    probe *writing = start(loop, pro_write(pair.far, "a", 1));
    expect_text(pair.near, "a");
    CHECK_OK(finish(writing));
    send_text(pair.near, "b");
    expect_text(pair.far, "b");
    return pair;
}

static test_pair open_pair(pro_loop *loop) {
    return warmed(layered(tcp_pair(loop)));
}

TEST(stream, carries_bulk_both_ways_at_once) {
    test_pair pair = layered(narrow_pair(loop));
    char *data = test_pattern(STALLING_SIZE);
    char *got = test_alloc(STALLING_SIZE);
    probe *writes[] = {start(loop, pro_write(pair.near, data, STALLING_SIZE)),
                       start(loop, pro_write(pair.far, data, STALLING_SIZE))};
    probe *reading = start(loop, pro_read_exactly(pair.far, got, STALLING_SIZE));
    expect_bytes(pair.near, data, STALLING_SIZE);
    CHECK_BYTES(finish(reading), STALLING_SIZE);
    CHECK_MEMORY(got, data, STALLING_SIZE);
    CHECK_BYTES(finish(writes[0]), STALLING_SIZE);
    CHECK_BYTES(finish(writes[1]), STALLING_SIZE);
}

TEST(stream, keeps_order_across_every_kind_of_write_and_ends_with_the_half_close) {
    enum {
        SIZE = 300000
    };
    test_pair pair = layered(narrow_pair(loop));
    char *data = test_pattern(SIZE);
    pro_handle *file = open_handle(
        loop, pro_open(test_path("file"), PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0600));
    CHECK_OK(pro_block_on(loop, pro_write(file, data, SIZE)));
    pro_buffer *buffer = pro_buffer_take(loop);
    memcpy(buffer->data, data + 100000, buffer->size = 50);
    pro_iovec pieces[] = {{data + 7, 3},         {NULL, 0},         {data + 10, 16381},
                          {data + 16391, 40000}, {data + 56391, 1}, {data + 56392, 43608}};

    probe *writes[] = {start(loop, pro_write(pair.far, data, 7)),
                       start(loop, pro_writev(pair.far, pieces, COUNT_OF(pieces))),
                       start(loop, pro_send(pair.far, buffer)),
                       start(loop, pro_send_file(pair.far, file, 100050, SIZE - 100050)),
                       start(loop, pro_shutdown(pair.far))};
    expect_bytes(pair.near, data, SIZE);
    CHECK_ERROR(read_a_byte(pair.near), PRO_EOF);
    CHECK_ERROR(read_a_byte(pair.near), PRO_EOF);
    uint64_t sizes[] = {7, 99993, 50, SIZE - 100050, 0};
    for (size_t i = 0; i < COUNT_OF(writes); i++)
        CHECK_BYTES(finish(writes[i]), sizes[i]);

    CHECK_ERROR(pro_block_on(loop, pro_write(pair.far, "x", 1)), PRO_EPIPE);
    send_text(pair.near, "the other way is open");
    expect_text(pair.far, "the other way is open");
}

TEST(stream, serves_every_kind_of_read_from_one_message) {
    test_pair pair = open_pair(loop);
    send_text(pair.far, "abcdefghij");
    char text[8] = "";
    CHECK_BYTES(pro_block_on(loop, pro_read(pair.near, text, 2)), 2);
    pro_iovec pieces[] = {{text + 2, 1}, {text + 3, 3}};
    CHECK_BYTES(pro_block_on(loop, pro_readv(pair.near, pieces, 2)), 4);
    CHECK_TEXT(text, "abcdef");
    pro_result rest = pro_block_on(loop, pro_recv(pair.near));
    CHECK_BYTES(rest, 4);
    CHECK_MEMORY(rest.buffer->data, "ghij", 4);
    pro_result_release(&rest);
}

TEST(stream, holds_data_and_the_end_from_a_paused_receive) {
    test_pair pair = open_pair(loop);
    probe *receiving = start(loop, pro_recv_each(pair.near));
    send_text(pair.far, "one");
    RUN_UNTIL(loop, receiving->bytes == 3);
    pro_pause(&receiving->op);
    send_text(pair.far, "three");
    CHECK_OK(pro_block_on(loop, pro_shutdown(pair.far)));
    settle(loop);
    CHECK_EQ(receiving->bytes + receiving->finals, 3);
    pro_resume(&receiving->op);
    CHECK_ERROR(finish(receiving), PRO_EOF);
    CHECK_EQ(receiving->bytes, 8);
}

TEST(stream, loses_nothing_to_cancelled_reads) {
    enum {
        SIZE = 400000
    };
    test_pair pair = layered(narrow_pair(loop));
    char *data = test_pattern(SIZE);
    char *got = test_alloc(SIZE);
    probe *writing = start(loop, pro_nop());
    probe *reading = start(loop, pro_nop());
    finish(reading);
    size_t written = 0, done = 0;
    unsigned cancelled = 0;
    while (done < SIZE) {
        size_t size = 1 + test_random(3000);
        if (!pro_in_flight(&writing->op) && written < SIZE && !test_random(3)) {
            size_t next = size < SIZE - written ? size : SIZE - written;
            restart(writing, pro_write(pair.far, data + written, next));
            written += next;
        }
        size = 1 + test_random(2000);
        size = size < SIZE - done ? size : SIZE - done;
        restart(reading,
                (test_random(2) ? pro_read : pro_read_exactly)(pair.near, got + done, size));
        if (test_random(2))
            CHECK_OK(pro_loop_run_once(loop, 0));
        pro_cancel(&reading->op);
        pro_result result = finish(reading);
        CHECK(!result.error || result.error == PRO_ECANCELED);
        cancelled += result.error != 0;
        done += result.bytes;
    }
    CHECK_MEMORY(got, data, SIZE);
    CHECK_GE(cancelled, 50);
}

TEST(stream, counts_a_write_that_timed_out_and_can_send_the_rest) {
    test_pair pair = warmed(layered(narrow_pair(loop)));
    char *data = test_pattern(STALLING_SIZE);
    probe *cut = start(loop, pro_write(pair.far, data, STALLING_SIZE));
    probe *behind = start(loop, pro_write(pair.far, "spliced", 7));
    pro_set_deadline(&cut->op, pro_now() + 10 * PRO_MILLISECOND);
    pro_result result = finish(cut);
    CHECK_ERROR(result, PRO_ETIMEDOUT);
    CHECK(result.bytes > 0 && result.bytes < STALLING_SIZE);
    CHECK_ERROR(finish(behind), PRO_EABORTED);

    expect_bytes(pair.near, data, result.bytes); /* with no further write to push it */
    size_t rest = STALLING_SIZE - result.bytes;
    restart(cut, pro_write(pair.far, data + result.bytes, rest));
    expect_bytes(pair.near, data + result.bytes, rest);
    CHECK_BYTES(finish(cut), rest);
}

TEST(stream, takes_over_the_idle_timeout_and_survives_it) {
    test_pair below = tcp_pair(loop);
    CHECK_OK(pro_handle_set_idle_timeout(below.near, 5 * PRO_MILLISECOND));
    test_pair pair = layered(below);
    CHECK_ERROR(read_a_byte(pair.near), PRO_ETIMEDOUT);
    CHECK_OK(pro_handle_set_idle_timeout(pair.near, 0));
    turns_during(loop, 10 * PRO_MILLISECOND);
    warmed(pair);
}

TEST(stream, lets_the_loop_return_after_a_cancelled_read) {
    test_pair pair = open_pair(loop);
    char byte;
    probe *reading = start(loop, pro_timeout(pro_read(pair.near, &byte, 1), PRO_MILLISECOND));
    CHECK_OK(pro_loop_run(loop));
    CHECK_ERROR(reading->result, PRO_ETIMEDOUT);
}

TEST(stream, closing_cancels_its_ops_and_closes_what_is_below) {
    test_pair below = tcp_pair(loop);
    test_pair pair = warmed(layered(below));
    CHECK_EQ(pro_handle_fd(pair.near), pro_handle_fd(below.near));
    probe *receiving = start(loop, pro_recv(pair.near));
    send_text(pair.near, "last");
    probe *closing = start(loop, pro_close(pair.near));
    CHECK_ERROR(finish(receiving), PRO_ECANCELED);
    expect_text(pair.far, "last");
    CHECK_ERROR(read_a_byte(pair.far), PRO_EOF);
    CHECK_OK(pro_block_on(loop, pro_close(pair.far)));
    CHECK_OK(finish(closing));
    CHECK_EQ(pro_handle_fd(below.near), -1);
    CHECK_EQ(pro_handle_fd(pair.near), -1);
    CHECK_ERROR(read_a_byte(pair.near), PRO_ECLOSED);
}

TEST(stream, fails_once_what_is_below_is_closed) {
    test_pair below = tcp_pair(loop);
    test_pair pair = warmed(layered(below));
    probe *receiving = start(loop, pro_recv_each(pair.near));
    pro_handle_close(below.near);
    CHECK_ERROR(finish(receiving), PRO_ECLOSED);
    CHECK_ERROR(pro_block_on(loop, pro_write(pair.near, "x", 1)), PRO_ECLOSED);
    pro_address address;
    CHECK_ERROR(pro_socket_peer_address(pair.near, &address), PRO_ECLOSED);
}

TEST(stream, reaches_the_socket_for_addresses_and_a_reset) {
    SKIP_UNDER_WINE("turns a reset into an end of stream");
    test_pair below = tcp_pair(loop);
    test_pair pair = warmed(layered(below));
    pro_address top = address_of(pair.near), bottom = address_of(below.near);
    CHECK_EQ(pro_address_port(&top), pro_address_port(&bottom));
    CHECK_OK(pro_socket_reset(pair.near));
    pro_result result = read_a_byte(pair.far);
    CHECK_ERROR(result, PRO_ECONNRESET);
    CHECK(result.native);
}

TEST(stream, refuses_what_needs_a_descriptor) {
    test_pair pair = open_pair(loop);
    pro_parcel parcel;
    char byte;
    CHECK_ERROR(pro_handle_detach(pair.near), PRO_ENOTSUP);
    CHECK_ERROR(pro_handle_pack(pair.near, &parcel), PRO_ENOTSUP);
    CHECK_ERROR(pro_block_on(loop, pro_ready(pair.near, PRO_READABLE)), PRO_ENOTSUP);
    CHECK_ERROR(pro_block_on(loop, pro_read_at(pair.near, &byte, 1, 0)), PRO_ESPIPE);
    CHECK_ERROR(pro_block_on(loop, pro_accept(pair.near)), PRO_EINVAL);
    warmed(pair);
}

TEST(stream, stacks) {
    test_pair pair = warmed(layered(layered(unix_pair(loop))));
    CHECK_OK(pro_block_on(loop, pro_shutdown(pair.far)));
    CHECK_ERROR(read_a_byte(pair.near), PRO_EOF);
}

TEST(stream, ends_with_its_loop) {
    test_pair pair = warmed(layered(narrow_pair(loop)));
    probe *writing = start(loop, pro_write(pair.far, test_pattern(STALLING_SIZE), STALLING_SIZE));
    probe *receiving = start(loop, pro_recv_each(pair.far));
    settle(loop);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_ERROR(writing->result, PRO_ECANCELED);
    CHECK_ERROR(receiving->result, PRO_ECANCELED);
}

BARE_TEST(stream, shares_a_tiny_pool_among_many) {
    enum {
        SIZE = 20000,
        PAIRS = 6
    };
    pro_loop *loop = test_loop(&(pro_loop_options){.buffer_size = 1024, .buffer_pool_bytes = 4096});
    char *data = test_pattern(SIZE);
    probe *receives[PAIRS];
    for (int i = 0; i < PAIRS; i++) {
        test_pair pair = layered(tcp_pair(loop));
        receives[i] = start(loop, pro_recv_each(pair.near));
        start(loop, pro_write(pair.far, data, SIZE));
        start(loop, pro_shutdown(pair.far));
    }
    for (int i = 0; i < PAIRS; i++) {
        CHECK_ERROR(finish(receives[i]), PRO_EOF);
        CHECK_EQ(receives[i]->bytes, SIZE);
    }
}

TEST(stream, is_relayed_like_a_socket) {
    test_pair front = layered(tcp_pair(loop));
    test_pair back = tcp_pair(loop);
    probe *relaying = start(loop, pro_relay(front.near, back.far, NULL));
    send_text(front.far, "question");
    CHECK_OK(pro_block_on(loop, pro_shutdown(front.far)));
    expect_text(back.near, "question");
    CHECK_ERROR(read_a_byte(back.near), PRO_EOF);
    send_text(back.near, "answer");
    pro_handle_close(back.near);
    expect_text(front.far, "answer");
    CHECK_ERROR(read_a_byte(front.far), PRO_EOF);
    CHECK_BYTES(finish(relaying), 14);
}
