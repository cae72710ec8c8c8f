/* Reading a request's body. */
#include "rig/site.h"

static void expect_read(scene held, size_t room, const char *expected) {
    char data[64] = "";
    CHECK_BYTES(pro_block_on(held.site->loop, pro_http_read(held.exchange, data, room)),
                strlen(expected));
    CHECK_TEXT(data, expected);
}

static int read_error(scene held) {
    char data[64];
    pro_result result = {0};
    while (!result.error)
        result = pro_block_on(held.site->loop, pro_http_read(held.exchange, data, sizeof data));
    return result.error;
}

HTTP_TEST(body, is_read_as_it_comes) {
    scene held = hold_upload(plain_site(loop), version, NULL);
    send_body(held.call, "abcde", 5, false);
    expect_read(held, 2, "ab");
    expect_read(held, 0, "");
    expect_read(held, 10, "cde");
    send_body(held.call, "f", 1, true);
    expect_read(held, 10, "f");
    CHECK_ERROR(read_error(held), PRO_EOF);
    CHECK_ERROR(read_error(held), PRO_EOF);
    pro_http_end(held.exchange);
    CHECK_REPLY(fetch(held.client, "GET /hello", NULL), 200, "hello");
}

HTTP_TEST(body, that_is_absent_is_empty) {
    scene held = hold_request(loop, version, "GET /hold", NULL);
    pro_result whole = pro_block_on(loop, pro_http_read_body(held.exchange, 0));
    CHECK_BYTES(whole, 0);
    CHECK_TEXT(whole.pointer, "");
    CHECK_ERROR(read_error(held), PRO_EOF);
    pro_http_end(held.exchange);
}

HTTP_TEST(body, is_read_whole) {
    const char *data = test_pattern(MIB);
    scene held = hold_upload(plain_site(loop), version, NULL);
    send_body(held.call, data, MIB, true);
    pro_result whole = pro_block_on(loop, pro_http_read_body(held.exchange, MIB));
    CHECK_BYTES(whole, MIB);
    CHECK_BYTES(pro_block_on(loop, pro_http_read_body(held.exchange, MIB)), 0);
    CHECK_MEMORY(whole.pointer, data, MIB);
    CHECK_EQ(((char *)whole.pointer)[MIB], 0);
    pro_http_end(held.exchange);
}

HTTP_TEST(body, takes_one_read_at_a_time) {
    scene held = hold_upload(plain_site(loop), version, NULL);
    char first, second;
    probe *reading = start(loop, pro_http_read(held.exchange, &first, 1));
    CHECK_GIVES(loop, pro_http_read(held.exchange, &second, 1), PRO_EBUSY);
    CHECK_GIVES(loop, pro_http_read(held.exchange, NULL, 1), PRO_EINVAL);
    CHECK_GIVES(test_loop(NULL), pro_http_read(held.exchange, &second, 1), PRO_EINVAL);
    pro_http_end(held.exchange);
    CHECK_ERROR(finish(reading), PRO_ECLOSED);
}

HTTP_TEST(body, loses_nothing_to_a_cancel_or_a_deadline) {
    scene held = hold_upload(plain_site(loop), version, NULL);
    char byte;
    CHECK_GIVES(loop, pro_timeout(pro_http_read(held.exchange, &byte, 1), MS), PRO_ETIMEDOUT);
    probe *collecting = start(loop, pro_http_read_body(held.exchange, 100));
    send_body(held.call, "abc", 3, false);
    run_dry(loop);
    pro_cancel(&collecting->op);
    CHECK_ERROR(finish(collecting), PRO_ECANCELED);
    expect_read(held, 1, "a");
    send_body(held.call, "def", 3, true);
    CHECK_TEXT(pro_block_on(loop, pro_http_read_body(held.exchange, 5)).pointer, "bcdef");
    pro_http_end(held.exchange);
}

HTTP_TEST(body, that_is_not_read_does_not_disturb_the_next_request) {
    site *server = plain_site(loop);
    client *visitor = visit(server, version);
    for (int i = 0; i < 12; i++) /* together more than any window */
        CHECK_REPLY(post(visitor, "PUT /hello", test_alloc(200000), 200000), 405, NULL);
    expect_body(post(visitor, "POST /echo", "abc", 3), "abc", 3);
}

HTTP_TEST(body, that_is_large_and_not_read_does_not_destroy_the_reply) {
    CHECK_REPLY(post(visit(plain_site(loop), version), "PUT /hello", test_alloc(4 * MIB), 4 * MIB),
                405, NULL);
}

HTTP_TEST(body, is_asked_for_by_the_first_read) {
    scene held = hold_upload(plain_site(loop), version, "expect: 100-Continue\r\n");
    run_dry(loop);
    CHECK_EQ(held.call->continues, 0);
    probe *reading = start(loop, pro_http_read_body(held.exchange, 10));
    RUN_UNTIL(loop, held.call->continues);
    send_body(held.call, "a", 1, false);
    run_dry(loop);
    send_body(held.call, "b", 1, true);
    pro_http_reply_text(held.exchange, 200, finish(reading).pointer);
    CHECK_REPLY(held.call, 200, "ab");
    CHECK_EQ(held.call->continues, 1);
    CHECK_REPLY(fetch(held.client, "GET /hello", NULL), 200, "hello");
}

HTTP_TEST(body, is_not_asked_for_by_a_refusal) {
    call *request = open_call(visit(plain_site(loop), version), "PUT /hello",
                              "expect: 100-continue\r\ncontent-length: 5\r\n");
    CHECK_REPLY(request, 405, NULL);
    CHECK_EQ(request->continues, 0);
    if (version == HTTP1) /* nobody knows whether the body will follow */
        CHECK_CONTAINS(request->headers.data, "connection: close\n");
}

HTTP_TEST(body, that_comes_unasked_keeps_the_connection) {
    client *visitor = visit(plain_site(loop), version);
    call *request = open_call(visitor, "POST /echo", "expect: 100-continue\r\n");
    send_body(request, "abc", 3, true);
    CHECK_REPLY(request, 200, "abc");
    CHECK_REPLY(fetch(visitor, "GET /hello", NULL), 200, "hello");
}

HTTP_TEST(body, fails_when_its_client_leaves) {
    SKIP_UNDER_WINE("turns a reset into an end of stream");
    scene held = hold_upload(plain_site(loop), version, "content-length: 10\r\n");
    send_body(held.call, "abc", 3, false);
    expect_read(held, 10, "abc");
    abandon(held.call);
    CHECK_ERROR(read_error(held), PRO_ECANCELED);
    pro_http_fail(held.exchange, PRO_ECANCELED);
}

/* ---- Limits ---- */

HTTP_TEST(body_limit, refuses_an_announced_length_before_any_handler) {
    site *server = site_with(loop, (pro_http_options){.body_limit = 10});
    expect_body(post(visit(server, version), "POST /echo", "0123456789", 10), "0123456789", 10);
    CHECK_REPLY(open_call(visit(server, version), "POST /hold", "content-length: 11\r\n"), 413,
                NULL);
}

HTTP_TEST(body_limit, ends_a_body_of_unknown_length) {
    scene held = hold_upload(site_with(loop, (pro_http_options){.body_limit = 10}), version, NULL);
    send_body(held.call, "0123456789a", 11, false);
    CHECK_ERROR(read_error(held), PRO_ETOOLONG);
    pro_http_fail(held.exchange, PRO_ETOOLONG);
    CHECK_REPLY(held.call, 413, NULL);
}

HTTP_TEST(body_limit, of_a_whole_read_gives_413) {
    site *server = plain_site(loop);
    const char *const heads[] = {NULL, "content-length: 99999999999\r\nexpect: 100-continue\r\n"};
    for (size_t i = 0; i < COUNT_OF(heads); i++) {
        scene held = hold_upload(server, version, heads[i]);
        if (!heads[i])
            send_body(held.call, "abcd", 4, true);
        CHECK_GIVES(loop, pro_http_read_body(held.exchange, 3), PRO_ETOOLONG);
        pro_http_fail(held.exchange, PRO_ETOOLONG);
        CHECK_REPLY(held.call, 413, NULL);
        CHECK_EQ(held.call->continues, 0);
    }
}

/* ---- Streaming both ways ---- */

HTTP_TEST(echo, answers_before_the_body_has_ended) {
    call *request = open_call(visit(plain_site(loop), version), "POST /echo", NULL);
    for (size_t i = 1; i <= 3; i++) {
        send_body(request, "ab", 2, i == 3);
        RUN_UNTIL(loop, request->body.size == 2 * i);
    }
    CHECK_REPLY(request, 200, "ababab");
}

HTTP_TEST(echo, slows_a_client_that_does_not_read) {
    const char *data = test_pattern(2 * STALL_SIZE);
    site *server = plain_site(loop);
    client *visitor = visit_narrowly(server, version);
    expect_body(post(visitor, "POST /echo", "a", 1), "a", 1);
    uint64_t before = bytes_held(loop);
    stop_reading(visitor);
    call *request = open_call(visitor, "POST /echo", NULL);
    send_body(request, data, 2 * STALL_SIZE, true);
    RUN_UNTIL(loop, server->echoed > 1);
    CHECK_LE(bytes_held(loop) - before, 400 * KIB);
    CHECK_LE(server->echoed, STALL_SIZE / 2);
    expect_hello(server, version);
    resume_reading(visitor);
    expect_body(request, data, 2 * STALL_SIZE);
}
