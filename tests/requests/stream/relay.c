#include "support/layers.h"

/* client <-> (front, relay, back) <-> server */
typedef struct chain {
    pro_handle *client, *front, *back, *server;
    pro_relay_totals *totals;
    probe *relaying;
} chain;

static chain relayed(pro_loop *loop) {
    test_pair first = narrow_pair(loop), second = narrow_pair(loop);
    pro_relay_totals *totals = test_alloc(sizeof *totals);
    return (chain){first.far,   first.near, second.far,
                   second.near, totals,     start(loop, pro_relay(first.near, second.far, totals))};
}

TEST(relay, passes_on_a_half_close_and_then_the_whole_reply) {
    chain links = relayed(loop);
    send_text(links.client, "get");
    CHECK_OK(pro_block_on(loop, pro_shutdown(links.client)));
    expect_text(links.server, "get");
    CHECK_ERROR(read_a_byte(links.server), PRO_EOF);
    char *body = test_pattern(STALLING_SIZE);
    start(loop, pro_write(links.server, body, STALLING_SIZE));
    start(loop, pro_shutdown(links.server));
    expect_bytes(links.client, body, STALLING_SIZE);
    CHECK_ERROR(read_a_byte(links.client), PRO_EOF);
    CHECK_BYTES(finish(links.relaying), 3 + STALLING_SIZE);
    CHECK_EQ(links.totals->to_second, 3);
    CHECK_EQ(links.totals->to_first, STALLING_SIZE);
    CHECK_EQ(links.totals->dropped, 0);
}

TEST(relay, holds_back_either_writer_without_stalling_the_other) {
    char *data = test_pattern(STALLING_SIZE);
    for (int reverse = 0; reverse < 2; reverse++) {
        chain links = relayed(loop);
        pro_handle *writer = reverse ? links.server : links.client;
        pro_handle *reader = reverse ? links.client : links.server;
        probe *writing = start(loop, pro_write(writer, data, STALLING_SIZE));
        turns_during(loop, 15 * PRO_MILLISECOND);
        CHECK_EQ(writing->finals, 0);
        send_text(reader, "still flows");
        expect_text(writer, "still flows");
        expect_bytes(reader, data, STALLING_SIZE);
    }
}

TEST(relay, accounts_for_every_byte_when_cancelled) {
    chain links = relayed(loop);
    char *data = test_pattern(STALLING_SIZE);
    start(loop, pro_write(links.client, data, STALLING_SIZE));
    RUN_UNTIL(loop, links.totals->to_second);
    turns_during(loop, 5 * PRO_MILLISECOND);
    pro_cancel(&links.relaying->op);
    pro_result result = finish(links.relaying);
    CHECK_ERROR(result, PRO_ECANCELED);
    expect_bytes(links.server, data, result.bytes);
    size_t consumed = result.bytes + links.totals->dropped;
    expect_bytes(links.front, data + consumed, STALLING_SIZE - consumed);
}

TEST(relay, ends_when_either_handle_closes_or_idles_even_after_its_half_close) {
    for (int round = 0; round < 4; round++) {
        chain links = relayed(loop);
        bool reverse = round & 1, idles = round & 2;
        CHECK_OK(pro_block_on(loop, pro_shutdown(reverse ? links.server : links.client)));
        CHECK_ERROR(read_a_byte(reverse ? links.client : links.server), PRO_EOF);
        pro_handle *quiet = reverse ? links.back : links.front;
        if (idles)
            CHECK_OK(pro_handle_set_idle_timeout(quiet, PRO_MILLISECOND));
        else
            pro_handle_close(quiet);
        CHECK_ERROR(finish(links.relaying), idles ? PRO_ETIMEDOUT : PRO_ECANCELED);
    }
}

TEST(relay, does_not_pass_a_reset_off_as_an_end) {
    SKIP_UNDER_WINE("turns a reset into an end of stream");
    chain links = relayed(loop);
    CHECK_OK(pro_socket_reset(links.server));
    CHECK_ERROR(finish(links.relaying), PRO_ECONNRESET);
    send_text(links.front, "not half-closed");
}

TEST(relay, passes_on_the_answer_of_a_peer_that_stopped_reading) {
    NEED(PRO_HAS_UNIX_SOCKETS);
    test_pair first = unix_pair(loop), second = unix_pair(loop);
    char *answer = test_pattern(100000);
    send_text(first.far, "upload");
    CHECK_OK(pro_block_on(loop, pro_write(second.near, answer, 100000)));
    CHECK_OK(pro_block_on(loop, pro_close(second.near)));
    probe *relaying = start(loop, pro_relay(first.near, second.far, NULL));
    expect_bytes(first.far, answer, 100000);
    CHECK_ERROR(finish(relaying), PRO_EPIPE);
}

TEST(relay, forwards_one_way_between_pipes) {
    test_pair in = pipe_pair(loop), out = pipe_pair(loop);
    probe *forwarding = start(loop, pro_forward(in.near, out.far));
    send_text(in.far, "through");
    pro_handle_close(in.far);
    expect_text(out.near, "through");
    CHECK_BYTES(finish(forwarding), 7);
}

TEST(relay, is_cancelled_by_the_last_release_of_the_second_handle) {
    pro_handle *second, *peer;
    CHECK_OK(pro_socket_pair(loop, &second, &peer));
    keep(peer);
    pro_handle *first = tcp_pair(loop).near;
    CHECK_ERROR(pro_block_on(loop, pro_timeout(pro_relay(first, second, NULL), 0)), PRO_ETIMEDOUT);
    probe *relaying = start(loop, pro_relay(first, second, NULL));
    pro_handle_release(second);
    CHECK_ERROR(finish(relaying), PRO_ECANCELED);
    CHECK_ERROR(read_a_byte(peer), PRO_EOF);
}

TEST(relay, refuses_bad_handles) {
    test_pair pair = tcp_pair(loop);
    pro_handle *others[] = {NULL, pair.near, tcp_listener(loop), tcp_pair(test_loop(NULL)).near};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        CHECK_ERROR(pro_block_on(loop, pro_relay(pair.near, others[i], NULL)), PRO_EINVAL);
        CHECK_ERROR(pro_block_on(loop, pro_relay(others[i], pair.near, NULL)), PRO_EINVAL);
    }
    pro_handle *closed = tcp_pair(loop).near;
    pro_handle_close(closed);
    CHECK_ERROR(pro_block_on(loop, pro_relay(pair.near, closed, NULL)), PRO_ECLOSED);
}
