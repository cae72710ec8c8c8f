/* What serving allocates, and running out. */
#include "rig/site.h"

static void reply_with_body(pro_http_exchange *exchange, pro_result body, void *arg) {
    (void)arg;
    if (body.error)
        pro_http_fail(exchange, body.error);
    else
        pro_http_reply(exchange, 200, NULL, body.pointer, (size_t)body.bytes);
}

static void store(pro_http_exchange *exchange, void *arg) {
    pro_http_text name = pro_http_query(exchange, "name");
    pro_http_add_header(exchange, "Long", padded("", 'x', 2000 + name.size, ""));
    pro_http_submit(exchange, pro_http_read_body(exchange, MIB), reply_with_body, arg);
}

static site *site_with_store(pro_loop *loop) {
    site *server = plain_site(loop);
    CHECK_OK(pro_http_route(server->server, "PUT /store/{id}", store, NULL));
    return server;
}

static const char *store_line(void) {
    return padded("PUT /store/%41?name=", '+', 2000, "");
}

HTTP_TEST(memory, is_not_allocated_once_warm) {
    stop_clock(loop); /* or the pool would give its idle buffers back */
    const char *data = test_pattern(5000);
    client *visitor = visit(site_with_store(loop), version);
    uint64_t before = 0;
    for (int i = 0; i < 100; i++) {
        run_dry(loop);
        before = i <= 80 ? memory_allocations() : before;
        CHECK_REPLY(fetch(visitor, "GET /hello", NULL), 200, "hello");
        CHECK_REPLY(fetch(visitor, "GET /missing", NULL), 404, NULL);
        expect_body(post(visitor, store_line(), data, 5000), data, 5000);
    }
    CHECK_EQ(memory_allocations(), before);
}

static void check_served_or_refused(call *request, const char *expected, size_t size) {
    const client *visitor = request->client;
    PASS_TIME_UNTIL(visitor->loop, request->is_complete || request->is_reset || visitor->error);
    if (request->is_complete && request->status != 503)
        expect_body(request, expected, size);
}

/* Returns whether an allocation was refused. */
static bool serve_until_memory_runs_out(http_version version, uint64_t allocations,
                                        uint64_t refusals, const char *data, size_t size) {
    pro_loop *loop = test_loop(NULL);
    site *server = site_with_store(loop);
    test_pair pair = unix_pair(loop);
    client *visitor = client_on(pair.far, version);
    memory_fail_briefly(allocations, refusals);
    if (pro_http_attach(server->server, pro_handle_retain(pair.near)))
        pro_handle_close(pair.near);
    const char *lines[] = {store_line(), "POST /echo"};
    call *requests[COUNT_OF(lines)];
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        requests[i] =
            open_call(visitor, lines[i],
                      padded("expect: 100-continue\r\ncookie: a\r\ncookie: ", 'x', 1500, "\r\n"));
        send_body(requests[i], data, size, true);
    }
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        check_served_or_refused(requests[i], data, size);
    bool was_refused = memory_restore();
    if (!was_refused)
        expect_body(requests[1], data, size);
    expect_hello(server, version);
    CHECK_OK(pro_loop_destroy(loop));
    return was_refused;
}

HTTP_TEST(memory, may_run_out_at_any_allocation) {
    stop_clock(loop);
    const char *data = test_pattern(20000);
    uint64_t allocations = 0;
    while (serve_until_memory_runs_out(version, allocations, UINT64_MAX, data, 20000))
        allocations++;
    CHECK_GE(allocations, 10);
}

/* One refusal fails a stream, and the next its connection, with a further request in the input. */
HTTP_TEST(memory, may_run_out_briefly_at_any_allocation) {
    stop_clock(loop);
    const char *data = test_pattern(100);
    uint64_t allocations = 0;
    while (serve_until_memory_runs_out(version, allocations, 2, data, 100))
        allocations++;
    CHECK_GE(allocations, 10);
}

HTTP_TEST(memory, that_a_reply_lacks_gives_503) {
    site *server = plain_site(loop);
    client *visitor = visit(server, version);
    CHECK_REPLY(fetch(visitor, "GET /missing", NULL), 404, NULL); /* the page needs a warm cache */
    scene held = hold_call(server, send_call(visitor, "GET /hold", NULL));
    const char *data = test_alloc(MIB);
    memory_fail_after(0);
    pro_http_reply(held.exchange, 200, NULL, data, MIB);
    CHECK(memory_restore());
    CHECK_REPLY(held.call, 503, NULL);
}

BARE_TEST(memory, may_run_out_while_a_server_is_set_up) {
    pro_http_options options = {.allocator = test_allocator(), .name = "test"};
    for (uint64_t allocations = 0, refused = true; refused; allocations++) {
        pro_http_server *server;
        memory_fail_after(allocations);
        int error = pro_http_server_create(&server, &options, NULL);
        if (!error) {
            pro_http_route(server, "GET /a/{b}/c", reply_with_arg, "");
            pro_http_route(server, "/a/d/{e...}", reply_with_arg, "");
            pro_http_wrap(server, "/a", reply_with_arg, "");
            error = pro_http_server_check(server, NULL);
        }
        refused = memory_restore();
        CHECK_ERROR(error, refused ? PRO_ENOMEM : 0);
        pro_http_server_release(server);
    }
}

HTTP_TEST(memory, of_a_borrowed_reply_is_shared_by_slow_clients) {
    const char *data = test_alloc(STALL_SIZE);
    site *server = plain_site(loop);
    expect_hello(server, version);
    uint64_t before = bytes_held(loop);
    for (int i = 0; i < 20; i++) {
        scene held =
            hold_call(server, send_call(visit_narrowly(server, version), "GET /hold", NULL));
        stop_reading(held.client);
        pro_http_reply_borrowed(held.exchange, 200, NULL, data, STALL_SIZE, NULL, NULL);
    }
    CHECK_LE(bytes_held(loop) - before, 20 * STALL_SIZE / 8);
}
