/* The default time limits, on a clock that the tests move. */
#include "rig/site.h"

/* `condition` must come true at `limit` from now, or up to `slack` later. */
#define CHECK_TAKES(limit, slack, condition)                                                       \
    do {                                                                                           \
        pass_time(loop, (limit)-250 * MS);                                                         \
        CHECK(!(condition));                                                                       \
        pass_time(loop, (slack) + 500 * MS);                                                       \
        RUN_UNTIL(loop, condition);                                                                \
    } while (0)

/* A write is watched only after an eighth of the idle timeout. */
#define WRITE_SLACK (8 * SECOND)

TEST(head_timeout, closes_a_silent_connection) {
    stop_clock(loop);
    client *visitor = visit_raw(plain_site(loop));
    CHECK_TAKES(10 * SECOND, 0, visitor->error);
    CHECK_TEXT(visitor->received.data, "");
}

TEST(head_timeout, gives_408_however_steadily_the_bytes_come) {
    stop_clock(loop);
    site *server = plain_site(loop);
    client *visitor = visit_raw(server);
    send_string(visitor, "GET /hello HTTP/1.1\r\nHost: a\r\n\r\n");
    pass_time(loop, 30 * SECOND);
    send_string(visitor, "GET /hello HTTP/1.1\r\nSlow: ");
    for (int i = 0; i < 9; i++) {
        pass_time(loop, SECOND);
        send_string(visitor, "x");
    }
    expect_hello(server, HTTP1);
    CHECK_TAKES(SECOND, 0, visitor->error);
    CHECK_CONTAINS(visitor->received.data, "helloHTTP/1.1 408 Request Timeout\r\n");
}

HTTP_TEST(idle_timeout, closes_a_connection_with_no_next_request) {
    stop_clock(loop);
    client *visitor = visit(plain_site(loop), version);
    for (int i = 0; i < 2; i++) {
        CHECK_REPLY(fetch(visitor, "GET /hello", NULL), 200, "hello");
        pass_time(loop, 50 * SECOND);
    }
    CHECK_TAKES(10 * SECOND, 0, visitor->error);
    CHECK_ERROR(visitor->error, PRO_EOF);
    CHECK_EQ(visitor->goaways, version == HTTP2);
}

HTTP_TEST(idle_timeout, does_not_limit_a_handler) {
    stop_clock(loop);
    scene held = hold_request(loop, version, "GET /hold", NULL);
    pass_time(loop, 100 * SECOND);
    CHECK_BYTES(pro_block_on(loop, pro_http_write(held.exchange, "a", 1)), 1);
    pass_time(loop, 100 * SECOND);
    pro_http_end(held.exchange);
    CHECK_REPLY(held.call, 200, "a");
    CHECK_TAKES(60 * SECOND, 0, held.client->error);
}

HTTP_TEST(idle_timeout, gives_408_for_a_body_that_stalls) {
    stop_clock(loop);
    scene held = hold_upload(plain_site(loop), version, "content-length: 10\r\n");
    probe *reading = start(loop, pro_http_read_body(held.exchange, 10));
    for (int i = 0; i < 3; i++) {
        pass_time(loop, 50 * SECOND);
        send_body(held.call, "a", 1, false);
    }
    CHECK_TAKES(60 * SECOND, 0, reading->finals);
    CHECK_ERROR(reading->result, PRO_ETIMEDOUT);
    pro_http_fail(held.exchange, PRO_ETIMEDOUT);
    CHECK_REPLY(held.call, 408, NULL);
}

TEST(idle_timeout, does_not_wait_for_ever_for_a_body_that_is_skipped) {
    stop_clock(loop);
    client *visitor = visit(plain_site(loop), HTTP1);
    CHECK_REPLY(open_call(visitor, "PUT /hello", "content-length: 10\r\n"), 405, NULL);
    CHECK_TAKES(10 * SECOND, 0, visitor->error);
}

/* The kernel goes on taking bytes for a while, in real time, so no exact moment can be checked. */
HTTP_TEST(idle_timeout, ends_an_echo_whose_client_never_reads) {
    stop_clock(loop);
    site *server = plain_site(loop);
    client *visitor = visit_narrowly(server, version);
    stop_reading(visitor);
    send_body(open_call(visitor, "POST /echo", NULL), test_alloc(STALL_SIZE), STALL_SIZE, true);
    pass_time(loop, 59 * SECOND);
    CHECK_EQ(server->finished, 0);
    PASS_TIME_UNTIL(loop, server->finished);
    CHECK_ERROR(server->echo_error, PRO_ETIMEDOUT);
}

/* On a Unix socket, which takes more at once when its peer has read. */
static scene hold_on_unix_socket(pro_loop *loop, http_version version) {
    site *server = plain_site(loop);
    test_pair pair = unix_pair(loop);
    CHECK_OK(pro_socket_set(pair.near, PRO_SOCKET_SEND_BUFFER_SIZE, 4096));
    CHECK_OK(pro_http_attach(server->server, pro_handle_retain(pair.near)));
    scene held = hold_call(server, send_call(client_on(pair.far, version), "GET /hold", NULL));
    run_dry(loop);
    stop_reading(held.client);
    return held;
}

HTTP_TEST(idle_timeout, spares_a_slow_reader_until_it_stops) {
    SKIP_UNDER_WINE("has no socket that takes so little");
    stop_clock(loop);
    scene held = hold_on_unix_socket(loop, version);
    unsigned releases = 0;
    pro_http_reply_borrowed(held.exchange, 200, NULL, test_alloc(MIB), MIB, count_call, &releases);
    for (int i = 0; i < 6; i++) {
        pass_time(loop, 40 * SECOND);
        resume_reading(held.client);
        stop_reading(held.client);
    }
    CHECK_TAKES(60 * SECOND, WRITE_SLACK, releases);
    resume_reading(held.client);
    CHECK_CUT_OFF(held.call);
}

TEST(lingering, ends_after_five_seconds) {
    stop_clock(loop);
    site *server = plain_site(loop);
    client *visitor = visit_raw(server);
    send_string(visitor, "nonsense\r\n");
    await_close(visitor);
    uint64_t handles = pro_loop_get_stats(loop).handles_open;
    CHECK_TAKES(5 * SECOND, 0, pro_loop_get_stats(loop).handles_open < handles);
}
