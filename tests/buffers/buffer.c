/* Pool buffers, repeating receives, and rule 8: backpressure is built in. */
#include "support/common.h"

static pro_loop *loop_with_pool(size_t buffers, uint32_t share) {
    return test_loop(&(pro_loop_options){.buffer_size = 4 * KIB,
                                         .buffer_pool_bytes = buffers * 4 * KIB,
                                         .buffers_per_handle = share});
}

/* A receiver that checks the stream, and holds on to its buffers until told otherwise. */
typedef struct hoarder {
    pro_op op;
    const char *expected;
    size_t received;
    pro_buffer *held[16];
    size_t count;
    bool generous;
} hoarder;

static void hoard(pro_op *op, pro_result result, void *arg) {
    hoarder *self = arg;
    (void)op;
    if (!result.more)
        return;
    CHECK_EQ(result.buffer->size, result.bytes);
    CHECK_MEMORY(result.buffer->data, self->expected + self->received, result.bytes);
    self->received += result.bytes;
    CHECK(self->count < COUNT_OF(self->held));
    if (self->generous)
        pro_buffer_release(result.buffer);
    else
        self->held[self->count++] = result.buffer;
}

static hoarder *flood(test_pair pair) {
    pro_loop *loop = pro_handle_loop(pair.near);
    hoarder *self = test_alloc(sizeof *self);
    self->expected = test_pattern(MIB);
    start(loop, pro_write(pair.far, self->expected, MIB));
    CHECK_OK(pro_submit(loop, &self->op, pro_recv_each(pair.near), hoard, self));
    return self;
}

static void relent(pro_loop *loop, hoarder *self) {
    self->generous = true;
    while (self->count)
        pro_buffer_release(self->held[--self->count]);
    RUN_UNTIL(loop, self->received == MIB);
}

BARE_TEST(pool, when_empty_it_pauses_receivers_without_spinning) {
    pro_loop *loop = loop_with_pool(4, 8);
    hoarder *receiver = flood(unix_pair(loop));
    RUN_UNTIL(loop, receiver->count == 4);
    CHECK_QUIET(loop);
    pro_loop_stats stats = pro_loop_get_stats(loop);
    CHECK_EQ(stats.buffers_allocated, 4);
    CHECK_EQ(stats.buffers_lent, 4);
    CHECK_EQ(stats.receivers_starved, 1);
    CHECK(!pro_buffer_take(loop));
    relent(loop, receiver);
    CHECK_EQ(pro_loop_get_stats(loop).receivers_starved, 0);
}

BARE_TEST(pool, one_handle_gets_only_its_share) {
    pro_loop *loop = loop_with_pool(16, 3);
    hoarder *greedy = flood(unix_pair(loop));
    RUN_UNTIL(loop, greedy->count >= 3);
    CHECK_QUIET(loop);
    CHECK_EQ(greedy->count, 3);
    CHECK_LE(pro_loop_get_stats(loop).buffers_lent, 6);
    relent(loop, flood(tcp_pair(loop)));
    relent(loop, greedy);
}

BARE_TEST(pool, many_receivers_share_two_buffers) {
    pro_loop *loop = loop_with_pool(2, 2);
    hoarder *receivers[8];
    for (size_t i = 0; i < COUNT_OF(receivers); i++) {
        receivers[i] = flood(i % 2 ? unix_pair(loop) : pipe_pair(loop));
        receivers[i]->generous = true;
    }
    for (size_t i = 0; i < COUNT_OF(receivers); i++)
        relent(loop, receivers[i]);
}

BARE_TEST(pool, a_starved_receive_can_be_cancelled_and_passes_its_turn_on) {
    pro_loop *loop = loop_with_pool(2, 2);
    pro_buffer *taken[] = {buffer_with(loop, ""), buffer_with(loop, "")};
    test_pair pairs[] = {unix_pair(loop), unix_pair(loop), unix_pair(loop), unix_pair(loop)};
    probe *receives[4];
    for (size_t i = 0; i < 4; i++) {
        send_text(pairs[i].far, "x");
        receives[i] = start(loop, pro_recv(pairs[i].near));
        POLL_UNTIL(loop, pro_loop_get_stats(loop).receivers_starved == i + 1);
    }
    pro_cancel(&receives[0]->op);
    CHECK_ERROR(finish(receives[0]), PRO_ECANCELED);
    pro_buffer_release(taken[0]);
    pro_handle_close(pairs[1].near);
    pro_cancel(&receives[2]->op);
    for (size_t i = 1; i < 4; i++) {
        finish(receives[i]);
        pro_result_release(&receives[i]->result);
    }
    CHECK_BYTES(receives[3]->result, 1);
    expect_text(pairs[0].near, "x");
    pro_buffer_release(taken[1]);
}

BARE_TEST(pool, idle_receivers_hold_no_buffer) {
    pro_loop *loop = loop_with_pool(4, 2);
    test_pair pair;
    for (int i = 0; i < 20; i++) {
        pair = i % 2 ? unix_pair(loop) : pipe_pair(loop);
        start(loop, i % 3 ? pro_recv_each(pair.near) : pro_recv(pair.near));
    }
    CHECK_QUIET(loop);
    CHECK_EQ(pro_loop_get_stats(loop).buffers_lent, 0);
    relent(loop, flood(unix_pair(loop)));
    pro_buffer_release(buffer_with(loop, "there is one to take"));
}

BARE_TEST(pool, half_can_always_be_taken_after_receives_have_used_it) {
    pro_loop *loop = loop_with_pool(8, 8);
    relent(loop, flood(unix_pair(loop)));
    pro_buffer *taken[4];
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        taken[i] = buffer_with(loop, "mine");
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        pro_buffer_release(taken[i]);
}

TEST(buffer, comes_back_empty_however_it_was_left) {
    pro_buffer_release(NULL);
    for (int round = 0; round < 200; round++) {
        pro_buffer *buffer = pro_buffer_take(loop);
        CHECK_EQ(buffer->size, 0);
        CHECK_EQ(buffer->capacity, 128 * KIB);
        memset(buffer->data, 'x', buffer->capacity);
        buffer->data += 8 * KIB;
        buffer->size = 100;
        pro_buffer_release(buffer);
    }
}

TEST(buffer, send_writes_the_part_that_the_holder_chose) {
    test_pair pair = tcp_pair(loop);
    send_text(pair.far, "[middle]");
    pro_result received = pro_block_on(loop, pro_recv(pair.near));
    CHECK_BYTES(received, 8);
    received.buffer->data++;
    received.buffer->size = 6;
    CHECK_BYTES(pro_block_on(loop, pro_send(pair.near, received.buffer)), 6);
    expect_text(pair.far, "middle");
    CHECK_EQ(pro_loop_get_stats(loop).buffers_lent, 0);
}

TEST(buffer, send_refuses_and_releases_a_foreign_or_overrun_buffer) {
    pro_loop *other = test_loop(NULL);
    pro_handle *socket = unix_pair(loop).near;
    CHECK_GIVES(loop, pro_send(socket, buffer_with(other, "x")), PRO_EINVAL);
    pro_buffer *overrun = buffer_with(loop, "");
    overrun->data++;
    overrun->size = overrun->capacity;
    CHECK_GIVES(loop, pro_send(socket, overrun), PRO_EINVAL);
    CHECK_EQ(pro_loop_get_stats(other).buffers_lent + pro_loop_get_stats(loop).buffers_lent, 0);
}

static void pause_each_time(pro_op *op, pro_result result, void *arg) {
    hoard(op, result, arg);
    pro_pause(op);
}

BARE_TEST(pause, holds_back_results_and_loses_none) {
    pro_loop *loop = loop_with_pool(64, 4);
    test_pair pair = unix_pair(loop);
    hoarder receiver = {.expected = test_pattern(MIB), .generous = true};
    start(loop, pro_write(pair.far, receiver.expected, MIB));
    start(loop, pro_shutdown(pair.far));
    CHECK_OK(pro_submit(loop, &receiver.op, pro_recv_each(pair.near), pause_each_time, &receiver));
    RUN_UNTIL(loop, receiver.received > 0);
    CHECK_QUIET(loop);
    CHECK_LE(receiver.received, 4 * KIB);
    CHECK_LE(pro_loop_get_stats(loop).buffers_lent, 8);
    while (pro_in_flight(&receiver.op)) {
        size_t before = receiver.received;
        pro_resume(&receiver.op);
        RUN_UNTIL(loop, receiver.received > before || !pro_in_flight(&receiver.op));
        CHECK_LE(receiver.received - before, 4 * KIB);
    }
    CHECK_EQ(receiver.received, MIB);
}

TEST(pause, a_cancel_close_or_deadline_still_ends_the_op) {
    for (int way = 0; way < 3; way++) {
        test_pair pair = tcp_pair(loop);
        probe *receiving = paused_receive(pair, "held");
        if (way == 0)
            pro_cancel(&receiving->op);
        else if (way == 1)
            pro_set_deadline(&receiving->op, pro_now());
        else
            pro_handle_close(pair.near);
        CHECK_ERROR(finish(receiving), way == 1 ? PRO_ETIMEDOUT : PRO_ECANCELED);
        CHECK_EQ(receiving->results, 0);
        if (way < 2) {
            char text[4] = "";
            pro_iovec pieces[] = {{text, 1}, {text + 1, 2}};
            CHECK_BYTES(pro_block_on(loop, pro_readv(pair.near, pieces, 2)), 3);
            CHECK_TEXT(text, "hel");
            expect_text(pair.near, "d");
        }
    }
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(pro_loop_get_stats(loop).buffers_lent, 0);
}

TEST(pause, what_a_read_leaves_comes_in_a_buffer_with_all_its_room) {
    test_pair pair = tcp_pair(loop);
    probe *receiving = paused_receive(pair, "held");
    pro_cancel(&receiving->op);
    CHECK_ERROR(finish(receiving), PRO_ECANCELED);
    expect_text(pair.near, "h");
    expect_text(pair.near, "e");

    pro_result rest = pro_block_on(loop, pro_recv(pair.near));
    CHECK_BYTES(rest, 2);
    CHECK_EQ(memcmp(rest.buffer->data, "ld", 2), 0);
    const char *data = rest.buffer->data;
    pro_buffer_release(rest.buffer);
    pro_buffer *same = pro_buffer_take(loop); /* the last to be returned is the next to be lent */
    CHECK(same->data == data);
    pro_buffer_release(same);
}

TEST(pause, holds_back_the_end_of_the_stream_behind_its_data) {
    test_pair pair = tcp_pair(loop);
    probe *receiving = start(loop, pro_recv_each(pair.near));
    settle(loop);
    pro_pause(&receiving->op);
    send_text(pair.far, "last");
    CHECK_OK(pro_block_on(loop, pro_close(pair.far)));
    CHECK_QUIET(loop);
    CHECK_EQ(receiving->results + receiving->finals, 0);
    pro_resume(&receiving->op);
    pro_resume(&receiving->op);
    CHECK_ERROR(finish(receiving), PRO_EOF);
    CHECK_EQ(receiving->bytes, 4);
}

TEST(pause, does_nothing_to_an_op_that_does_not_repeat) {
    probe *sleeping = start(loop, pro_sleep(MS));
    pro_pause(&sleeping->op);
    CHECK_OK(finish(sleeping));
}
