/* Whole replies, their headers, and replies in pieces. */
#include "rig/site.h"

#define WRITE(exchange, string)                                                                    \
    CHECK_BYTES(pro_block_on(loop, pro_http_write((exchange), (string), strlen(string))),          \
                strlen(string))

static scene hold_next(scene last, const char *line) {
    return hold_call(last.site, send_call(last.client, line, NULL));
}

HTTP_TEST(reply, may_have_any_size) {
    const size_t sizes[] = {0, 1, 1200, 1500, 16384, 65535, 65536, MIB};
    const char *data = test_pattern(MIB);
    char *copy = test_alloc(MIB);
    scene held = hold_request(loop, version, "GET /hold", NULL);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        pro_http_reply(held.exchange, 200, "a/b", memcpy(copy, data, sizes[i]), sizes[i]);
        memset(copy, 0, sizes[i]);
        expect_body(held.call, data, sizes[i]);
        CHECK_CONTAINS(held.call->headers.data, "content-type: a/b\n");
        held = hold_next(held, "GET /hold");
    }
    pro_http_end(held.exchange);
}

HTTP_TEST(reply, that_is_borrowed_is_released_once) {
    const size_t sizes[] = {0, 10, 300000};
    const char *data = test_pattern(300000);
    unsigned releases = 0;
    scene held = hold_request(loop, version, "GET /hold", NULL);
    for (unsigned i = 0; i < COUNT_OF(sizes); i++) {
        pro_http_reply_borrowed(held.exchange, 200, NULL, data, sizes[i], count_call, &releases);
        expect_body(held.call, data, sizes[i]);
        await_finished(held.site, i + 1);
        CHECK_EQ(releases, i + 1);
        held = hold_next(held, "GET /hold");
    }
    pro_http_reply_borrowed(held.exchange, 99, NULL, data, 10, count_call, &releases);
    CHECK_REPLY(held.call, 500, NULL);
    CHECK_EQ(releases, 4);
}

HTTP_TEST(reply, may_be_a_range_of_a_file) {
    const char *data = test_pattern(300000);
    pro_handle *file = file_with(loop, "file", data, 300000);
    scene held = hold_request(loop, version, "GET /hold", NULL);
    pro_http_reply_file(held.exchange, 200, NULL, file, 7, 250000);
    expect_body(held.call, data + 7, 250000);
    held = hold_next(held, "HEAD /hold");
    pro_http_reply_file(held.exchange, 200, NULL, file, 0, 300000);
    CHECK_REPLY(held.call, 200, "");
    held = hold_next(held, "GET /hold");
    pro_http_reply_file(held.exchange, 200, NULL, file, 200000, 100001);
    CHECK_CUT_OFF(held.call);
}

HTTP_TEST(reply, has_no_body_for_204_or_304) {
    scene held = hold_request(loop, version, "GET /hold", NULL);
    for (int status = 204; status <= 304; status += 100) {
        pro_http_reply_text(held.exchange, status, "ignored");
        CHECK_REPLY(held.call, status, "");
        CHECK(!strstr(held.call->headers.data, "content-length"));
        held = hold_next(held, "GET /hold");
    }
    pro_http_reply_text(held.exchange, 599, "odd");
    CHECK_REPLY(held.call, 599, "odd");
}

HTTP_TEST(reply, to_a_failure_has_its_status) {
    const int cases[][2] = {{PRO_ENOMEM, 503},    {PRO_EMFILE, 503}, {PRO_EFULL, 503},
                            {PRO_ETIMEDOUT, 504}, {PRO_EIO, 500},    {0, 500}};
    site *server = plain_site(loop);
    client *visitor = visit(server, version);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scene held = hold_call(server, send_call(visitor, "GET /hold", NULL));
        CHECK_OK(pro_http_begin(held.exchange, 200, "image/png", 10));
        pro_http_fail(held.exchange, cases[i][0]);
        CHECK_REPLY(held.call, cases[i][1], NULL);
        CHECK(!strstr(held.call->headers.data, "png"));
    }
}

/* ---- Headers ---- */

HTTP_TEST(headers, arrive_in_order) {
    const pro_http_field fields[] = {{"Set-Cookie", "b=2"}, {"X-Empty", ""}};
    pro_http_headers *prepared;
    CHECK_OK(pro_http_headers_create(&prepared, fields, 2, test_allocator()));
    scene held = hold_request(loop, version, "GET /hold", NULL);
    CHECK_OK(pro_http_add_header(held.exchange, "Set-Cookie", " a=\t1 "));
    CHECK_OK(pro_http_add_headers(held.exchange, prepared));
    for (int i = 0; i < 200; i++)
        CHECK_OK(pro_http_add_header(held.exchange, "Long", padded("", 'x', 200, "")));
    CHECK_OK(pro_http_begin(held.exchange, 201, NULL, 0));
    CHECK_ERROR(pro_http_add_header(held.exchange, "Late", "1"), PRO_EBUSY);
    CHECK_ERROR(pro_http_add_headers(held.exchange, prepared), PRO_EBUSY);
    pro_http_headers_destroy(prepared);
    pro_http_end(held.exchange);
    CHECK_REPLY(held.call, 201, "");
    CHECK_CONTAINS(held.call->headers.data,
                   "set-cookie: a=\t1\nset-cookie: b=2\nx-empty: \nlong: x");
    CHECK_CONTAINS(held.call->headers.data, " GMT\n");
    CHECK_GE(held.call->headers.size, 200 * 207);
}

HTTP_TEST(headers, cannot_be_split_by_a_users_text) {
    const pro_http_field fields[] = {{"A", "1\r\nEvil: 1"},
                                     {"A", "1\nEvil: 1"},
                                     {"A", "1\rEvil: 1"},
                                     {"A", "\r\n\r\nevil"},
                                     {"A", "\x7F"},
                                     {"Evil: 1\r\nA", "1"},
                                     {"Evil ", "1"},
                                     {":status", "200"},
                                     {"", "evil"},
                                     {NULL, ""},
                                     {"A", NULL},
                                     {"content-LENGTH", "0"},
                                     {"Transfer-Encoding", "chunked"},
                                     {"Connection", "close"}};
    site *server = plain_site(loop);
    client *visitor = visit(server, version);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        pro_http_headers *prepared;
        CHECK_ERROR(pro_http_headers_create(&prepared, &fields[i], 1, NULL), PRO_EINVAL);
        scene held = hold_call(server, send_call(visitor, "GET /hold", NULL));
        CHECK_ERROR(pro_http_add_header(held.exchange, fields[i].name, fields[i].value),
                    PRO_EINVAL);
        pro_http_reply_text(held.exchange, 200, "fine");
        CHECK_REPLY(held.call, 500, "500 Internal Server Error\n");
        CHECK(!strstr(held.call->headers.data, "vil"));
    }
    scene held = hold_call(server, send_call(visitor, "GET /hold", NULL));
    pro_http_reply(held.exchange, 200, "a/b\r\nEvil: 1", "", 0);
    CHECK_REPLY(held.call, 500, NULL);
    CHECK(!strstr(held.call->headers.data, "vil"));
}

/* ---- Pieces ---- */

HTTP_TEST(pieces, reach_the_client_one_by_one) {
    scene held = hold_request(loop, version, "GET /hold", NULL);
    WRITE(held.exchange, "");
    RUN_UNTIL(loop, held.call->status);
    WRITE(held.exchange, "one");
    RUN_UNTIL(loop, held.call->body.size == 3);
    WRITE(held.exchange, "");
    WRITE(held.exchange, " two");
    CHECK_EQ(pro_http_bytes_sent(held.exchange), 7);
    run_dry(loop);
    CHECK(!held.call->is_complete);
    pro_http_end(held.exchange);
    CHECK_REPLY(held.call, 200, "one two");
    CHECK_REPLY(fetch(held.client, "GET /hello", NULL), 200, "hello");
}

static void check_queued_pieces(pro_loop *loop, http_version version, uint64_t announced) {
    const char *data = test_pattern(200000);
    pro_handle *file = file_with(loop, "file", data, 200000);
    scene held = hold_request(loop, version, "GET /hold", NULL);
    CHECK_OK(pro_http_begin(held.exchange, 200, NULL, announced));
    probe *writes[20];
    for (size_t i = 0; i < 20; i++)
        writes[i] = start(loop, i % 3 ? pro_http_write_file(held.exchange, file, i * 10000, 10000)
                                      : pro_http_write(held.exchange, data + i * 10000, 10000));
    pro_http_end(held.exchange);
    expect_body(held.call, data, 200000);
    for (size_t i = 0; i < 20; i++)
        CHECK_BYTES(finish(writes[i]), 10000);
    CHECK_REPLY(fetch(held.client, "GET /hello", NULL), 200, "hello");
}

HTTP_TEST(pieces, of_memory_and_files_keep_their_order) {
    check_queued_pieces(loop, version, PRO_HTTP_UNKNOWN_SIZE);
}

HTTP_TEST(pieces, of_an_announced_size_keep_their_order) {
    check_queued_pieces(loop, version, 200000);
}

HTTP_TEST(pieces, must_add_up_to_the_announced_size) {
    scene held = hold_request(loop, version, "GET /hold", NULL);
    CHECK_OK(pro_http_begin(held.exchange, 200, NULL, 5));
    CHECK_ERROR(pro_http_begin(held.exchange, 200, NULL, 6), PRO_EBUSY);
    WRITE(held.exchange, "abc");
    CHECK_GIVES(loop, pro_http_write(held.exchange, "def", 3), PRO_ETOOLONG);
    CHECK_GIVES(loop, pro_http_write(held.exchange, NULL, 1), PRO_EINVAL);
    pro_http_end(held.exchange);
    CHECK_CUT_OFF(held.call);
}

HTTP_TEST(pieces, are_cut_off_by_a_failure) {
    scene held = hold_request(loop, version, "GET /hold", NULL);
    WRITE(held.exchange, "abc");
    pro_http_fail(held.exchange, PRO_EIO);
    CHECK_CUT_OFF(held.call);
}

HTTP_TEST(pieces, end_at_the_first_for_head) {
    scene held = hold_request(loop, version, "HEAD /hold", NULL);
    WRITE(held.exchange, "abc");
    CHECK_REPLY(held.call, 200, "");
    RUN_UNTIL(loop, pro_http_cancelled(held.exchange));
    CHECK_GIVES(loop, pro_http_write(held.exchange, "d", 1), PRO_ECANCELED);
    pro_http_end(held.exchange);
    CHECK_REPLY(fetch(held.client, "GET /hello", NULL), 200, "hello");
}

static probe *stall_a_write(scene held, const char *data) {
    stop_reading(held.client);
    probe *writing = start(held.site->loop, pro_http_write(held.exchange, data, STALL_SIZE));
    run_dry(held.site->loop);
    CHECK_EQ(writing->finals, 0);
    return writing;
}

HTTP_TEST(pieces, wait_for_a_slow_client) {
    const char *data = test_pattern(STALL_SIZE);
    site *server = plain_site(loop);
    scene held = hold_call(server, send_call(visit_narrowly(server, version), "GET /hold", NULL));
    probe *writing = stall_a_write(held, data);
    expect_hello(server, version);
    resume_reading(held.client);
    CHECK_BYTES(finish(writing), STALL_SIZE);
    pro_http_end(held.exchange);
    expect_body(held.call, data, STALL_SIZE);
}

HTTP_TEST(pieces, take_a_deadline) {
    site *server = plain_site(loop);
    scene held = hold_call(server, send_call(visit_narrowly(server, version), "GET /hold", NULL));
    probe *writing = stall_a_write(held, test_pattern(STALL_SIZE));
    probe *behind = start(loop, pro_http_write(held.exchange, "more", 4));
    pro_set_deadline(&writing->op, pro_now());
    CHECK_ERROR(finish(writing), PRO_ETIMEDOUT);
    CHECK_ERROR(finish(behind), PRO_ETIMEDOUT);
    CHECK_EQ(writing->result.bytes, pro_http_bytes_sent(held.exchange));
    pro_http_end(held.exchange);
    resume_reading(held.client);
    CHECK_CUT_OFF(held.call);
}
