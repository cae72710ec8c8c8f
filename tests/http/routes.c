/* Routes, wrappers and error pages. */
#include "rig/site.h"

static void reply_with_params(pro_http_exchange *exchange, void *arg) {
    text_buffer *reply = test_alloc(sizeof *reply);
    text_init(reply);
    text_print(reply, "%s", (const char *)arg);
    for (const char *const *name = (const char *[]){"a", "b", NULL}; *name; name++)
        if (pro_http_param(exchange, *name))
            text_print(reply, " %s=%s", *name, pro_http_param(exchange, *name));
    pro_http_reply_text(exchange, 200, reply->data);
}

static client *visit_routes(pro_loop *loop, http_version version, const char *const *patterns) {
    site *server = plain_site(loop);
    for (; *patterns; patterns++)
        CHECK_OK(pro_http_route(server->server, *patterns, reply_with_params, (void *)*patterns));
    return visit(server, version);
}

#define VISIT_ROUTES(...) visit_routes(loop, version, (const char *[]){__VA_ARGS__, NULL})
#define CHECK_ROUTED(line, body) CHECK_REPLY(fetch(visitor, (line), NULL), 200, (body))

HTTP_TEST(routes, prefer_a_literal_to_a_parameter_and_that_to_the_rest) {
    client *visitor = VISIT_ROUTES("/u/{a...}", "/u/{a}", "/u/me", "/u/{a}/x/{b}", "/u/me/y", "/");
    CHECK_ROUTED("GET /", "/");
    CHECK_ROUTED("GET /u/me", "/u/me");
    CHECK_ROUTED("GET /u/you?a=1", "/u/{a} a=you");
    CHECK_ROUTED("GET /u/me/x/7", "/u/{a}/x/{b} a=me b=7");
    CHECK_ROUTED("GET /u/me/z/", "/u/{a...} a=me/z/");
    CHECK_ROUTED("GET /u/", "/u/{a...} a=");
    CHECK_ROUTED("GET //u/./x/../J%C3%B6rg%20K", "/u/{a} a=J\xC3\xB6rg K");
    CHECK_REPLY(fetch(visitor, "GET /u", NULL), 404, "404 Not Found\n");
}

HTTP_TEST(routes, go_by_method) {
    client *visitor = VISIT_ROUTES("GET /a", "PUT /a", "/b", "DELETE /b");
    CHECK_ROUTED("PUT /a", "PUT /a");
    CHECK_ROUTED("DELETE /b", "DELETE /b");
    CHECK_ROUTED("PROPFIND /b", "/b");
    call *refused = fetch(visitor, "POST /a", NULL);
    CHECK_REPLY(refused, 405, NULL);
    CHECK_CONTAINS(refused->headers.data, "allow: GET, HEAD, PUT\n");
    call *head = fetch(visitor, "HEAD /a", NULL);
    CHECK_REPLY(head, 200, "");
    CHECK_CONTAINS(head->headers.data, "content-length: 6\n");
    CHECK_REPLY(fetch(visitor, "OPTIONS *", NULL), 405, NULL);
    CHECK_REPLY(fetch(visitor, "CONNECT test:80", NULL), 405, NULL);
}

HTTP_TEST(routes, never_see_a_bad_path) {
    site *server = plain_site(loop);
    const char *lines[] = {"GET /hold/%00", "GET /hold/%zz", "GET /../hold", "GET /hold/%2e%2e/..",
                           "get /hold"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        CHECK_REPLY(fetch(visit(server, version), lines[i], NULL), 400, NULL);
    CHECK_EQ(server->held_count, 0);
}

TEST(routes, may_be_many) {
    site *server = plain_site(loop);
    text_buffer *patterns = test_alloc(2000 * sizeof *patterns);
    for (unsigned i = 0; i < 2000; i++) {
        text_init(&patterns[i]);
        text_print(&patterns[i], "GET /r%u", i * 7919 % 2000);
        CHECK_OK(
            pro_http_route(server->server, patterns[i].data, reply_with_arg, patterns[i].data));
    }
    client *visitor = visit(server, HTTP1);
    for (unsigned i = 0; i < 2000; i += 97)
        CHECK_ROUTED(patterns[i].data, patterns[i].data);
}

TEST(routes, that_are_malformed_are_named) {
    const char *patterns[] = {"",    "a",     "GET",   "GET  /",    "get /",    "/a//b", "/a/../b",
                              "/{}", "/{a}b", "/a{b}", "/{a...}/b", "/{a}/{a}", NULL};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        site *server = plain_site(loop);
        pro_reason why;
        CHECK_ERROR(pro_http_route(server->server, patterns[i], reply_with_arg, ""), PRO_EINVAL);
        CHECK_OK(pro_http_route(server->server, "/fine", reply_with_arg, ""));
        CHECK_ERROR(pro_http_server_check(server->server, &why), PRO_EINVAL);
        CHECK_CONTAINS(why.text, padded(patterns[i] ? patterns[i] : "", '\'', 1, ": expected"));
        CHECK_GIVES(loop, pro_http_serve(server->listener, server->server), PRO_EINVAL);
    }
}

TEST(routes, cannot_repeat_or_come_late) {
    site *server = plain_site(loop);
    expect_hello(server, HTTP1);
    CHECK_ERROR(pro_http_route(server->server, "/late", reply_with_arg, ""), PRO_EBUSY);
    CHECK_ERROR(pro_http_wrap(server->server, "/", reply_with_arg, ""), PRO_EBUSY);
    server = plain_site(loop);
    CHECK_ERROR(pro_http_route(server->server, "/hold/{other...}", reply_with_arg, ""), PRO_EEXIST);
}

TEST(options, that_are_out_of_range_are_named) {
    const struct {
        pro_http_options options;
        const char *named;
    } cases[] = {{{.head_limit = MIB + 1}, "head_limit"},
                 {{.stream_limit = 65537}, "stream_limit"},
                 {{.stack_size = PRO_STACK_MAX + 1}, "stack_size"},
                 {{.idle_timeout = -1}, "timeout"},
                 {{.name = "a\r\nb: c"}, "name"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        pro_http_server *server;
        pro_reason why;
        CHECK_ERROR(pro_http_server_create(&server, &cases[i].options, &why), PRO_EINVAL);
        CHECK(!server);
        CHECK_CONTAINS(why.text, cases[i].named);
    }
    CHECK_GIVES(loop, pro_http_serve(NULL, plain_site(loop)->server), PRO_EINVAL);
    CHECK_GIVES(loop, pro_http_serve(tcp_listener(loop), NULL), PRO_EINVAL);
}

/* ---- Wrappers ---- */

static void mark(pro_http_exchange *exchange, void *name) {
    CHECK_OK(pro_http_add_header(exchange, "Through", name));
    pro_http_next(exchange);
}

HTTP_TEST(wrappers, run_in_order_for_all_below_their_prefix) {
    site *server = plain_site(loop);
    CHECK_OK(pro_http_wrap(server->server, "/hello/", mark, "hello"));
    CHECK_OK(pro_http_wrap(server->server, "/hell", mark, "hell"));
    CHECK_OK(pro_http_wrap(server->server, "/", mark, "all"));
    client *visitor = visit(server, version);
    CHECK_CONTAINS(fetch(visitor, "GET /x/../%68ello", NULL)->headers.data,
                   "through: hello\nthrough: all\n");
    call *unrouted = fetch(visitor, "GET /hell/o", NULL);
    CHECK_REPLY(unrouted, 404, NULL);
    CHECK_CONTAINS(unrouted->headers.data, "through: hell\nthrough: all\n");
    CHECK_ERROR(pro_http_wrap(plain_site(loop)->server, "/a/{b}", mark, ""), PRO_EINVAL);
    CHECK_ERROR(pro_http_wrap(plain_site(loop)->server, "/a//b", mark, ""), PRO_EINVAL);
}

static const char user_key;

static int look_user_up(pro_http_exchange *exchange, void *arg) {
    (void)arg;
    const char *user = pro_http_header(exchange, "authorization");
    CHECK_OK(pro_await(pro_sleep(0)));
    if (!user)
        return 401;
    CHECK_OK(pro_http_set(exchange, &user_key, "nobody"));
    CHECK_OK(pro_http_set(exchange, &user_key, (void *)user));
    pro_http_next(exchange);
    return 0; /* which no longer ends the exchange */
}

static void authenticate(pro_http_exchange *exchange, void *arg) {
    pro_http_spawn(exchange, look_user_up, arg);
}

HTTP_TEST(wrappers, may_refuse_or_pass_a_value_on_later) {
    site *server = plain_site(loop);
    CHECK_OK(pro_http_wrap(server->server, "/hold", authenticate, NULL));
    client *visitor = visit(server, version);
    CHECK_REPLY(fetch(visitor, "GET /hold", NULL), 401, "401 Unauthorized\n");
    scene held = hold_call(server, send_call(visitor, "GET /hold", "authorization: ann\r\n"));
    run_dry(loop);
    CHECK(!pro_http_get(held.exchange, server));
    pro_http_reply_text(held.exchange, 200, pro_http_get(held.exchange, &user_key));
    CHECK_REPLY(held.call, 200, "ann");
}

/* ---- Hooks of the server ---- */

static void make_page(pro_http_exchange *exchange, int status, void *arg) {
    (void)arg;
    if (status == 405)
        pro_http_add_header(exchange, "Bad Name", "");
    pro_http_reply(exchange, status, "text/html", "<p>no", 5);
}

HTTP_TEST(error_pages, come_from_the_hook_unless_that_fails) {
    site *server = site_with(loop, (pro_http_options){.on_error = make_page, .name = "test/1"});
    client *visitor = visit(server, version);
    call *missing = fetch(visitor, "GET /missing", NULL);
    CHECK_REPLY(missing, 404, "<p>no");
    CHECK_CONTAINS(missing->headers.data, "server: test/1\n");
    CHECK_REPLY(fetch(visitor, "PUT /hello", NULL), 500, "500 Internal Server Error\n");
    CHECK_REPLY(fetch(visitor, "GET /%", NULL), 400, "<p>no");
    await_finished(server, 3);
    CHECK_TEXT(server->log.data, "GET /missing 404 5\nPUT /hello 500 26\nGET /% 400 5\n");
}
