/* Writes that are queued on a socket go out together, and rules 3 and 5 hold for each of them. */
#include "support/common.h"

enum {
    WRITES = 40,
    SIZE = 1000
};

/* The three kinds that can be gathered, in turn. */
static pro_request any_write(pro_handle *socket, char *data, size_t size, size_t turn) {
    if (turn % 3 == 0)
        return pro_write(socket, data, size);
    if (turn % 3 == 1) {
        pro_iovec *halves = test_alloc(2 * sizeof *halves);
        halves[0] = (pro_iovec){data, size / 2};
        halves[1] = (pro_iovec){data + size / 2, size - size / 2};
        return pro_writev(socket, halves, 2);
    }
    pro_buffer *buffer = pro_buffer_take(pro_handle_loop(socket));
    memcpy(buffer->data, data, buffer->size = size);
    return pro_send(socket, buffer);
}

TEST(gather, queued_writes_share_their_system_calls) {
    test_pair pair = tcp_pair(loop);
    char *data = test_pattern((size_t)WRITES * 10);
    uint64_t before = pro_loop_get_stats(loop).system_calls;
    probe *writes[WRITES];
    for (size_t i = 0; i < WRITES; i++)
        writes[i] = start(loop, any_write(pair.far, data + i * 10, 10, i));
    for (size_t i = 0; i < WRITES; i++) {
        CHECK_BYTES(finish(writes[i]), 10);
        CHECK(i == 0 || writes[i - 1]->order < writes[i]->order);
    }
    CHECK_LE(pro_loop_get_stats(loop).system_calls - before, WRITES / 4);
    expect_bytes(pair.near, data, (size_t)WRITES * 10);
}

TEST(gather, writes_go_singly_without_memory) {
    test_pair pair = tcp_pair(loop);
    start(loop, pro_write(pair.far, "a", 1));
    start(loop, pro_write(pair.far, "b", 1));
    probe *last = start(loop, pro_write(pair.far, "c", 1));
    memory_fail_after(0);
    CHECK_BYTES(finish(last), 1);
    CHECK(memory_restore());
    expect_text(pair.near, "abc");
}

/* Returns how many bytes it took to make the socket refuse more. */
static size_t fill(test_pair pair, const char *data) {
    probe *writing = stalled_write(pair, data);
    turns_during(writing->loop, 5 * MS);
    pro_cancel(&writing->op);
    CHECK_ERROR(finish(writing), PRO_ECANCELED);
    return writing->result.bytes;
}

/* An empty write finishes without the socket, and the next then leads all that are behind it. */
static void start_together(test_pair pair, probe **writes, char *data, size_t size) {
    pro_loop *loop = pro_handle_loop(pair.far);
    start(loop, pro_write(pair.far, NULL, 0));
    for (size_t i = 0; i < WRITES; i++)
        writes[i] = start(loop, any_write(pair.far, data + i * size, size, i));
    settle(loop);
}

/* The peer must get exactly what each write says that it wrote, and nothing after a cut. */
static void check_stream(test_pair pair, size_t filler, probe **writes, char *data, size_t size) {
    pro_loop *loop = pro_handle_loop(pair.near);
    size_t room = filler + WRITES * size + 1;
    char *got = test_alloc(room);
    probe *reading = start(loop, pro_read_exactly(pair.near, got, room));
    for (size_t i = 0; i < WRITES; i++)
        finish(writes[i]);
    pro_handle_close(pair.far);
    CHECK_ERROR(finish(reading), PRO_EOF);

    size_t seen = filler;
    bool cut = false;
    for (size_t i = 0; i < WRITES; i++) {
        pro_result result = writes[i]->result;
        CHECK_EQ(writes[i]->finals, 1);
        CHECK_EQ(result.bytes == size, !result.error);
        CHECK(cut ? !result.bytes : result.error != PRO_EABORTED);
        CHECK_MEMORY(got + seen, data + i * size, result.bytes);
        seen += result.bytes;
        cut |= result.error && result.bytes;
    }
    CHECK_EQ(reading->result.bytes, seen);
}

TEST(gather, any_one_can_be_cancelled_or_time_out_while_the_socket_is_full) {
    test_pair pair = unix_pair(loop);
    char *data = test_pattern(STALL_SIZE);
    size_t filler = fill(pair, data);
    probe *writes[WRITES];
    start_together(pair, writes, data, SIZE);
    pro_cancel(&writes[30]->op);
    CHECK_ERROR(finish(writes[30]), PRO_ECANCELED);
    pro_set_deadline(&writes[20]->op, pro_now() + MS);
    CHECK_ERROR(finish(writes[20]), PRO_ETIMEDOUT);
    pro_cancel(&writes[0]->op);
    finish(writes[0]);
    CHECK_QUIET(loop);
    check_stream(pair, filler, writes, data, SIZE);
    if (!writes[0]->result.bytes)
        CHECK_OK(writes[WRITES - 1]->result);
}

TEST(gather, counts_are_true_whenever_cancels_and_closes_come) {
    enum {
        LARGE = 15001
    };
    char *data = test_pattern((size_t)WRITES * LARGE);
    for (int round = 0; round < 60; round++) {
        test_pair pair = unix_pair(loop);
        probe *writes[WRITES];
        start(loop, pro_write(pair.far, NULL, 0));
        for (size_t i = 0; i < WRITES; i++)
            writes[i] = start(loop, any_write(pair.far, data + i * LARGE, LARGE, i));
        for (int turn = 0; turn < 4; turn++) {
            for (uint32_t cancels = test_random(8); cancels; cancels--)
                pro_cancel(&writes[test_random(WRITES)]->op);
            if (test_random(12) == 0)
                pro_handle_close(pair.far);
            CHECK_OK(pro_loop_run_once(loop, 0));
        }
        check_stream(pair, 0, writes, data, LARGE);
        pro_handle_close(pair.near);
    }
}

typedef struct canceller {
    pro_op op;
    probe *victim;
} canceller;

static void cancel_victim(pro_op *op, pro_result result, void *arg) {
    (void)op;
    CHECK_OK(result);
    pro_cancel(&((canceller *)arg)->victim->op);
}

TEST(gather, one_that_is_cut_off_before_its_turn_fails_those_behind_it) {
    test_pair pair = unix_pair(loop);
    const char *data = test_pattern(STALL_SIZE);
    canceller leader = {0};
    start(loop, pro_write(pair.far, NULL, 0));
    pro_submit(loop, &leader.op, pro_write(pair.far, "a", 1), cancel_victim, &leader);
    probe *whole = start(loop, pro_write(pair.far, "b", 1));
    leader.victim = start(loop, pro_write(pair.far, data, STALL_SIZE));
    probe *last = start(loop, pro_write(pair.far, "spliced", 7));
    CHECK_ERROR(finish(leader.victim), PRO_ECANCELED);
    CHECK_BYTES(finish(whole), 1);
    CHECK_ERROR(finish(last), PRO_EABORTED);
    expect_text(pair.near, "ab");
    expect_bytes(pair.near, data, leader.victim->result.bytes);
    send_text(pair.far, "the rest");
    expect_text(pair.near, "the rest");
}

TEST(gather, each_meets_the_error_of_a_broken_connection) {
    test_pair pair = unix_pair(loop);
    CHECK_OK(pro_block_on(loop, pro_shutdown(pair.far)));
    probe *writes[WRITES];
    start_together(pair, writes, test_pattern((size_t)WRITES * SIZE), SIZE);
    for (size_t i = 0; i < WRITES; i++) {
        CHECK_ERROR(finish(writes[i]), PRO_EPIPE);
        CHECK_EQ(writes[i]->result.bytes, 0);
    }
}
