/* What only HTTP/1 has. */
#include "rig/site.h"

#define HELLO "GET /hello HTTP/1.1\r\nHost: a\r\n\r\n"
#define CHUNKED(target) "POST " target " HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n"

/* All that the server says before it closes the connection. */
static const char *answer_to(site *server, const char *requests) {
    client *visitor = visit_raw(server);
    send_string(visitor, requests);
    await_close(visitor);
    CHECK_ERROR(visitor->error, PRO_EOF);
    return visitor->received.data;
}

static size_t count_in(const char *string, const char *part) {
    size_t count = 0;
    for (; (string = strstr(string, part)); string++)
        count++;
    return count;
}

TEST(pipelining, answers_in_order) {
    site *server = plain_site(loop);
    client *visitor = visit(server, HTTP1);
    call *first = send_call(visitor, "GET /hold", NULL);
    call *echo = open_call(visitor, "POST /echo", NULL);
    send_body(echo, "abc", 3, true);
    call *skipped = open_call(visitor, "PUT /hello", "content-length: 33\r\n");
    send_body(skipped, "GET /hold HTTP/1.1\r\nHost: abc\r\n\r\n", 33, true);
    call *last = send_call(visitor, "GET /hello", NULL);
    pro_http_exchange *held = next_held(server);
    run_dry(loop);
    CHECK_EQ(server->echoed, 0);
    pro_http_reply_text(held, 200, "first");
    CHECK_REPLY(first, 200, "first");
    CHECK_REPLY(echo, 200, "abc");
    CHECK_REPLY(skipped, 405, NULL);
    CHECK_REPLY(last, 200, "hello");
    CHECK_EQ(server->held_count, 1);
}

TEST(pipelining, without_reading_holds_little_and_loses_nothing) {
    site *server = plain_site(loop);
    test_pair pair = narrow_pair(loop);
    CHECK_OK(pro_http_attach(server->server, pro_handle_retain(pair.near)));
    client *visitor = raw_client_on(pair.far);
    uint64_t before = bytes_held(loop);
    stop_reading(visitor);
    for (int i = 0; i < 10000; i++)
        send_string(visitor, HELLO);
    send_string(visitor, "GET /hello HTTP/1.0\r\n\r\n");
    CHECK_LE(bytes_held(loop) - before, 450 * KIB);
    CHECK_LE(server->finished, 5000);
    expect_hello(server, HTTP1);
    resume_reading(visitor);
    await_close(visitor);
    CHECK_EQ(server->finished, 10002);
}

TEST(http1, takes_requests_byte_by_byte) {
    client *visitor = visit_raw(plain_site(loop));
    const char *requests =
        CHUNKED("/echo") "1;x=y\r\nq\r\n0\r\nTrailer: 1\r\n\r\n\r\nGET /hello HTTP/1.0\r\n\r\n";
    for (; *requests; requests++) {
        send_bytes(visitor, requests, 1);
        run_dry(loop);
    }
    await_close(visitor);
    CHECK_CONTAINS(visitor->received.data, "\r\n\r\n1\r\nq\r\n0\r\n\r\nHTTP/1.1 200 OK\r\n");
}

TEST(http1, closes_when_asked_to) {
    site *server = plain_site(loop);
    const char *answer = answer_to(
        server, HELLO "GET /hello HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n" HELLO);
    CHECK_EQ(count_in(answer, "HTTP/1.1 200 "), 2);
    CHECK_CONTAINS(answer, "Connection: close\r\n\r\nhello");
    answer = answer_to(
        server,
        "GET /hello HTTP/1.0\r\nConnection: keep-alive\r\n\r\nGET /hello HTTP/1.0\r\n\r\n" HELLO);
    CHECK_EQ(count_in(answer, "HTTP/1.1 200 "), 2);
}

TEST(http1, ends_a_reply_of_unknown_size_to_an_old_client_by_closing) {
    site *server = plain_site(loop);
    CHECK_CONTAINS(
        answer_to(server,
                  "POST /echo HTTP/1.0\r\nConnection: keep-alive\r\nContent-Length: 3\r\n\r\nabc"),
        "Connection: close\r\n\r\nabc");

    SKIP_UNDER_WINE("turns a reset into an end of stream");
    client *visitor = visit_raw(server);
    send_string(visitor, "GET /hold HTTP/1.0\r\n\r\n");
    pro_http_exchange *held = next_held(server);
    CHECK_BYTES(pro_block_on(loop, pro_http_write(held, "abc", 3)), 3);
    pro_http_fail(held, PRO_EIO);
    await_close(visitor);
    CHECK_ERROR(visitor->error, PRO_ECONNRESET);
}

TEST(http1, answers_a_client_that_has_half_closed) {
    const char *data = test_pattern(MIB);
    client *visitor = visit(plain_site(loop), HTTP1);
    call *hello = send_call(visitor, "GET /hello", NULL);
    call *echo = open_call(visitor, "POST /echo", NULL);
    send_body(echo, data, MIB, true);
    await_sent(visitor);
    CHECK_OK(pro_block_on(loop, pro_shutdown(visitor->socket)));
    CHECK_REPLY(hello, 200, "hello");
    expect_body(echo, data, MIB);
    await_close(visitor);
}

TEST(http1, refuses_a_bad_head_and_reads_nothing_behind_it) {
    const char *const cases[][2] = {
        {"GET /hello HTTP/1.1\r\n\r\n", "400"},
        {"GET /hello HTTP/3.0\r\nHost: a\r\n\r\n", "505"},
        {"GET /hello HTTP/1.1\nHost: a\n\n", "400"},
        {"POST /echo HTTP/1.1\r\nHost: a\r\nContent-Length: 0\r\nTransfer-Encoding: "
         "chunked\r\n\r\n",
         "400"},
        {"POST /echo HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
         "501"},
        {"CONNECT a:1 HTTP/1.1\r\nHost: a\r\n\r\n", "405"},
        {"PRI * HTTP/2.0\r\n\r\nXX\r\n\r\n", "505"},
        {"\x16\x03\x01\x02", "400"}};
    site *server = plain_site(loop);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *answer = answer_to(server, padded(cases[i][0], 0, 0, HELLO));
        CHECK_CONTAINS(answer, padded("HTTP/1.1", ' ', 1, cases[i][1]));
        CHECK_EQ(count_in(answer, "HTTP/1.1 "), 1);
    }
}

TEST(http1, refuses_bad_chunks_and_reads_nothing_behind_them) {
    const char *const bodies[] = {"x\r\n",
                                  "\r\n",
                                  "1\na\r\n",
                                  "1 \r\na\r\n",
                                  "-1\r\n",
                                  "0x1\r\na\r\n",
                                  "10000000000000000\r\n",
                                  "1;a\nb\r\na\r\n",
                                  "0\r\n folded\r\n\r\n",
                                  "0\r\n\n"};
    site *server = plain_site(loop);
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        const char *answer =
            answer_to(server, padded(padded(CHUNKED("/echo"), 0, 0, bodies[i]), 0, 0, HELLO));
        CHECK_CONTAINS(answer, "HTTP/1.1 400 ");
        CHECK_EQ(count_in(answer, "HTTP/1.1 "), 1);
    }
    CHECK_CONTAINS(answer_to(server, padded(CHUNKED("/echo") "1;", 'x', 33 * KIB, "")),
                   "HTTP/1.1 413 ");
    CHECK_CONTAINS(answer_to(server, padded(CHUNKED("/echo") "0\r\nA: ", 'x', 33 * KIB, "")),
                   "HTTP/1.1 413 ");
    CHECK_EQ(count_in(answer_to(server, CHUNKED("/hello") "0\r\n\r\n" HELLO), "HTTP/1.1 "), 1);
}

TEST(http1, refuses_a_body_that_is_cut_short) {
    scene held = hold_upload(plain_site(loop), HTTP1, "content-length: 10\r\n");
    send_body(held.call, "abc", 3, false);
    await_sent(held.client);
    CHECK_OK(pro_block_on(loop, pro_shutdown(held.client->socket)));
    CHECK_GIVES(loop, pro_http_read_body(held.exchange, 10), PRO_EINVAL);
    pro_http_fail(held.exchange, PRO_EINVAL);
    CHECK_REPLY(held.call, 400, NULL);
}

TEST(http1, only_refuses_the_preface) {
    site *server = site_with(loop, (pro_http_options){.http1_only = true});
    CHECK_CONTAINS(answer_to(server, "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"), "HTTP/1.1 505 ");
}

TEST(http1, ignores_an_offer_to_upgrade_to_http2) {
    client *visitor = visit(plain_site(loop), HTTP1);
    CHECK_REPLY(fetch(visitor, "GET /hello", "Connection: Upgrade\r\nUpgrade: h2c\r\n"), 200,
                "hello");
    CHECK_REPLY(fetch(visitor, "GET /hello", NULL), 200, "hello");
}
