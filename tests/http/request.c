/* What a handler can ask about its request. */
#include "rig/site.h"

static const char *string_of(pro_http_text value) {
    return value.data ? memcpy(test_alloc(value.size + 1), value.data, value.size) : "(none)";
}

HTTP_TEST(request, has_its_line_and_its_peer) {
    scene held = hold_request(loop, version, "PATCH /hold/a%20b/../c?d=%2F", NULL);
    CHECK_TEXT(pro_http_method(held.exchange), "PATCH");
    CHECK_TEXT(pro_http_target(held.exchange), "/hold/a%20b/../c?d=%2F");
    CHECK_TEXT(pro_http_path(held.exchange), "/hold/c");
    CHECK_TEXT(pro_http_version(held.exchange), version == HTTP1 ? "HTTP/1.1" : "HTTP/2.0");
    CHECK(pro_http_loop(held.exchange) == loop);
    CHECK(!pro_http_param(held.exchange, "other"));
    CHECK_EQ(pro_handle_type_of(pro_http_socket(held.exchange)), PRO_HANDLE_STREAM_SOCKET);
    pro_address sender = address_of(held.client->socket);
    CHECK_EQ(pro_address_port(pro_http_peer(held.exchange)), pro_address_port(&sender));
    pro_http_end(held.exchange);
    CHECK_REPLY(held.call, 200, "");
}

HTTP_TEST(request, has_its_headers) {
    scene held =
        hold_request(loop, version, "GET /hold", "accept: a, B\r\nempty: \r\naccept: c\r\n");
    CHECK_TEXT(pro_http_header(held.exchange, "HOST"), "test");
    CHECK_TEXT(pro_http_header(held.exchange, "Empty"), "");
    CHECK(!pro_http_header(held.exchange, "accep"));
    CHECK(pro_http_header_has(held.exchange, "accept", "b"));
    CHECK(pro_http_header_has(held.exchange, "accept", "C"));
    CHECK(!pro_http_header_has(held.exchange, "accept", "a, B"));
    size_t position = 0, count = 0;
    CHECK_TEXT(pro_http_next_header(held.exchange, "accept", &position).value, "a, B");
    CHECK_TEXT(pro_http_next_header(held.exchange, "accept", &position).value, "c");
    CHECK(!pro_http_next_header(held.exchange, "accept", &position).name);
    for (position = 0; pro_http_next_header(held.exchange, NULL, &position).name;)
        count++;
    CHECK_EQ(count, 4);
    pro_http_end(held.exchange);
}

HTTP_TEST(request, may_have_a_thousand_headers) {
    text_buffer *headers = test_alloc(sizeof *headers);
    text_init(headers);
    for (int i = 0; i < 1000; i++)
        text_print(headers, "name-%d: value-%d\r\n", i, i);
    scene held = hold_request(loop, version, "GET /hold", headers->data);
    CHECK_TEXT(pro_http_header(held.exchange, "name-0"), "value-0");
    CHECK_TEXT(pro_http_header(held.exchange, "name-999"), "value-999");
    CHECK_TEXT(pro_http_path(held.exchange), "/hold");
    pro_http_end(held.exchange);
}

HTTP_TEST(request, has_its_query) {
    scene held = hold_request(loop, version, "GET /hold?a=1&&b+c=x+%26%zz&a=2&flag&z=%00", NULL);
    pro_http_text first = pro_http_query(held.exchange, "a");
    CHECK_TEXT(string_of(first), "1");
    CHECK(first.data == strchr(pro_http_target(held.exchange), '1'));
    CHECK_TEXT(string_of(pro_http_query(held.exchange, "b c")), "x &%zz");
    CHECK_TEXT(string_of(pro_http_query(held.exchange, "flag")), "");
    CHECK_TEXT(string_of(pro_http_query(held.exchange, "b")), "(none)");
    CHECK_EQ(pro_http_query(held.exchange, "z").size, 1);
    pro_http_end(held.exchange);
}

HTTP_TEST(request, has_its_cookies) {
    scene held =
        hold_request(loop, version, "GET /hold",
                     "cookie: id=7; junk;q=\"a b\"\r\nother: 1\r\ncookie: xid=8; id=9\r\n");
    CHECK_TEXT(string_of(pro_http_cookie(held.exchange, "id")), "7");
    CHECK_TEXT(string_of(pro_http_cookie(held.exchange, "q")), "a b");
    CHECK_TEXT(string_of(pro_http_cookie(held.exchange, "xid")), "8");
    CHECK_TEXT(string_of(pro_http_cookie(held.exchange, "junk")), "(none)");
    CHECK_TEXT(pro_http_header(held.exchange, "other"), "1");
    if (version == HTTP2)
        CHECK_TEXT(pro_http_header(held.exchange, "cookie"), "id=7; junk;q=\"a b\"; xid=8; id=9");
    pro_http_end(held.exchange);
}

HTTP_TEST(request, outlives_its_client) {
    scene held = hold_request(loop, version, "GET /hold/it", "name: value\r\n");
    abandon(held.call);
    RUN_UNTIL(loop, pro_http_cancelled(held.exchange));
    run_dry(loop);
    CHECK_TEXT(pro_http_param(held.exchange, "rest"), "it");
    CHECK_TEXT(pro_http_header(held.exchange, "name"), "value");
    CHECK_EQ(held.site->finished, 0);
    pro_http_reply_text(held.exchange, 200, "late");
    await_finished(held.site, 1);
    CHECK_TEXT(held.site->log.data, "GET /hold/it 200 0\n");
}

static void note_order(pro_http_exchange *exchange, void *name) {
    text_print(pro_http_get(exchange, NULL), "%s ", (const char *)name);
}

TEST(request, keeps_memory_until_its_end_hooks_have_run) {
    scene held = hold_request(loop, HTTP1, "GET /hold", NULL);
    CHECK_OK(pro_http_set(held.exchange, NULL, &held.site->log));
    const size_t sizes[] = {2, 100, 5000, 3, 900};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        char *name = pro_http_allocate(held.exchange, sizes[i]);
        CHECK_EQ((uintptr_t)name % _Alignof(max_align_t), 0);
        memset(name, 0, sizes[i]);
        *name = (char)('a' + i);
        CHECK_OK(pro_http_on_end(held.exchange, note_order, name));
    }
    CHECK(!pro_http_allocate(held.exchange, SIZE_MAX));
    pro_http_end(held.exchange);
    await_finished(held.site, 1);
    CHECK_CONTAINS(held.site->log.data, "e d c b a ");
}

static void set_context(pro_http_exchange *exchange, void *key) {
    pro_loop *loop = pro_http_loop(exchange);
    const char *inherited = pro_context_get(loop, key);
    CHECK_OK(pro_context_set(loop, key, "the last request's", NULL));
    pro_http_reply_text(exchange, 200, inherited);
}

HTTP_TEST(request, starts_in_the_context_of_the_server) {
    site *server = plain_site(loop);
    CHECK_OK(pro_http_route(server->server, "/context", set_context, server));
    CHECK_OK(pro_context_set(loop, server, "the server's", NULL));
    client *visitor = visit(server, version);
    call *first = send_call(visitor, "GET /context", NULL);
    CHECK_REPLY(fetch(visitor, "GET /context", NULL), 200, "the server's");
    CHECK_REPLY(first, 200, "the server's");
}
