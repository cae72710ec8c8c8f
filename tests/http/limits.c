/* The limits on heads and connections. */
#include "rig/site.h"

HTTP_TEST(head_limit, gives_431) {
    site *server = plain_site(loop);
    CHECK_REPLY(
        fetch(visit(server, version), "GET /hello", padded("a: ", 'x', 32 * KIB - 100, "\r\n")),
        200, NULL);
    CHECK_REPLY(fetch(visit(server, version), "GET /hello", padded("a: ", 'x', 32 * KIB, "\r\n")),
                431, NULL);
    server = site_with(loop, (pro_http_options){.head_limit = 200});
    CHECK_REPLY(fetch(visit(server, version), "GET /hello", padded("a: ", 'x', 200, "\r\n")), 431,
                NULL);
}

HTTP_TEST(head_limit, may_be_raised) {
    text_buffer *headers = test_alloc(sizeof *headers);
    text_init(headers);
    for (int i = 0; i < 100; i++)
        text_print(headers, "%s", padded("a: ", 'x', 10000, "\r\n"));
    site *server = site_with(loop, (pro_http_options){.head_limit = MIB});
    CHECK_REPLY(fetch(visit(server, version), "GET /hello", headers->data), 200, "hello");
}

HTTP_TEST(target_limit, gives_414) {
    site *server = plain_site(loop);
    CHECK_REPLY(fetch(visit(server, version), padded("GET /hello?", 'x', 8 * KIB - 7, ""), NULL),
                200, NULL);
    CHECK_REPLY(fetch(visit(server, version), padded("GET /hello?", 'x', 8 * KIB - 6, ""), NULL),
                414, NULL);
    server = site_with(loop, (pro_http_options){.target_limit = 6});
    expect_hello(server, version);
    CHECK_REPLY(fetch(visit(server, version), "GET /hello?", NULL), 414, NULL);
}

HTTP_TEST(connection_limit, gives_503_until_one_leaves) {
    stop_clock(loop);
    site *server = site_with(loop, (pro_http_options){.connection_limit = 1});
    client *first = visit(server, version);
    CHECK_REPLY(fetch(first, "GET /hello", NULL), 200, "hello");
    call *refused = fetch(visit(server, version), "GET /hello", NULL);
    CHECK_REPLY(refused, 503, NULL);
    CHECK_CONTAINS(refused->headers.data, "retry-after: 1\n");
    PASS_TIME_UNTIL(loop, refused->client->error);
    CHECK_REPLY(fetch(first, "GET /hello", NULL), 200, "hello");
    pro_handle_close(first->socket);
    pass_time(loop, SECOND);
    expect_hello(server, version);
}

TEST(refusal_limit, closes_the_rest_unanswered) {
    stop_clock(loop);
    site *server = site_with(loop, (pro_http_options){.connection_limit = 1, .refusal_limit = 1});
    expect_hello(server, HTTP1);
    client *answered = visit_raw(server), *dropped = visit_raw(server);
    await_close(dropped);
    CHECK_TEXT(dropped->received.data, "");
    PASS_TIME_UNTIL(loop, answered->error); /* although it says nothing */
    CHECK_CONTAINS(answered->received.data, "HTTP/1.1 503 ");
}
