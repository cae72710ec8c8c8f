/* Stopping gracefully. */
#include "rig/site.h"

static void end_with_goodbye(pro_http_exchange *exchange, void *arg) {
    (void)arg;
    pro_http_reply_text(exchange, 200, "goodbye");
}

/* A client closes once it has read the end. */
static void see_off(client *visitor) {
    PASS_TIME_UNTIL(visitor->loop, visitor->error);
    CHECK_ERROR(visitor->error, PRO_EOF);
    pro_handle_close(visitor->socket);
}

HTTP_TEST(stop, closes_idle_connections_and_lets_requests_finish) {
    stop_clock(loop);
    scene held = hold_request(loop, version, "GET /hold", NULL);
    client *idle = visit(held.site, version), *silent = visit_raw(held.site);
    CHECK_REPLY(fetch(idle, "GET /hello", NULL), 200, "hello");
    pro_time began = pro_now();
    pro_handle_close(held.site->listener);
    see_off(idle);
    see_off(silent);
    CHECK_EQ(held.site->serving->finals, 0);
    CHECK_OK(pro_http_cancelled(held.exchange));
    pro_http_reply_text(held.exchange, 200, "done");
    CHECK_REPLY(held.call, 200, "done");
    if (version == HTTP1)
        CHECK_CONTAINS(held.call->headers.data, "connection: close\n");
    see_off(held.client);
    CHECK_OK(finish(held.site->serving));
    CHECK_LE(pro_now() - began, 2 * SECOND);
}

HTTP_TEST(stop, serves_a_request_that_was_on_its_way) {
    stop_clock(loop);
    site *server = plain_site(loop);
    client *visitor = visit(server, version);
    CHECK_REPLY(fetch(visitor, "GET /hello", NULL), 200, "hello");
    pro_handle_close(server->listener);
    pass_time(loop, 50 * MS);
    CHECK_REPLY(fetch(visitor, "GET /hello", NULL), 200, "hello");
}

/* A TLS handshake alone can take longer than an idle connection gets. */
HTTP_TEST(stop, gives_a_new_connection_a_second_for_its_request) {
    stop_clock(loop);
    site *server = plain_site(loop);
    client *old = visit_raw(server);
    expect_hello(server, version);
    pass_time(loop, 2 * SECOND);
    pro_handle *fresh = connect_to_site(server);
    expect_hello(server, version); /* so the one before it has been accepted */
    pro_handle_close(server->listener);
    pass_time(loop, 200 * MS);
    await_close(old);
    pass_time(loop, 700 * MS);
    CHECK_REPLY(fetch(client_on(fresh, version), "GET /hello", NULL), 200, "hello");
}

TEST(stop, is_not_put_off_by_the_end_of_a_skipped_body) {
    stop_clock(loop);
    site *server = plain_site(loop);
    client *visitor = visit(server, HTTP1);
    call *request = open_call(visitor, "GET /hello", "content-length: 1\r\n");
    CHECK_REPLY(request, 200, "hello");
    pro_time began = pro_now();
    pro_handle_close(server->listener);
    pass_time(loop, 50 * MS);
    send_string(visitor, "a");
    see_off(visitor);
    CHECK_LE(pro_now() - began, 2 * SECOND);
}

HTTP_TEST(stop, cuts_off_what_outlasts_the_grace_period) {
    stop_clock(loop);
    scene held = hold_request(loop, version, "GET /hold", NULL);
    pro_cancel(&held.site->serving->op);
    pass_time(loop, 4900 * MS);
    CHECK_OK(pro_http_cancelled(held.exchange));
    pass_time(loop, 200 * MS);
    CHECK_ERROR(pro_http_cancelled(held.exchange), PRO_ECANCELED);
    CHECK_CUT_OFF(held.call);
    CHECK_EQ(held.site->serving->finals, 0); /* the handler still has its exchange */
    pro_http_end(held.exchange);
    CHECK_ERROR(finish(held.site->serving), PRO_ECANCELED);
}

HTTP_TEST(stop, without_grace_does_not_wait) {
    stop_clock(loop);
    site *server = site_with(loop, (pro_http_options){.grace = -1});
    call *request = open_call(visit(server, version), "POST /echo", NULL);
    send_body(request, "a", 1, false);
    RUN_UNTIL(loop, request->body.size);
    pro_handle_close(server->listener);
    CHECK_OK(finish(server->serving));
    CHECK_CUT_OFF(request);
}

HTTP_TEST(stop, tells_an_endless_reply) {
    scene held = hold_request(loop, version, "GET /hold", NULL);
    scene late = hold_call(held.site, send_call(visit(held.site, version), "GET /hold", NULL));
    pro_http_on_stop(held.exchange, end_with_goodbye, NULL);
    pro_handle_close(held.site->listener);
    CHECK_REPLY(held.call, 200, "goodbye");
    pro_http_on_stop(late.exchange, end_with_goodbye, NULL);
    CHECK_REPLY(late.call, 200, "goodbye");
}

HTTP_TEST(stop, reaches_attached_connections) {
    stop_clock(loop);
    site *server = plain_site(loop);
    test_pair pair = unix_pair(loop);
    CHECK_OK(pro_http_attach(server->server, pro_handle_retain(pair.near)));
    CHECK_ERROR(pro_http_attach(server->server, NULL), PRO_EINVAL);
    scene held = hold_call(server, send_call(client_on(pair.far, version), "GET /hold", NULL));
    pro_http_stop(server->server, loop, PRO_FOREVER);
    pass_time(loop, 20 * SECOND);
    pro_http_reply_text(held.exchange, 200, "done");
    CHECK_REPLY(held.call, 200, "done");
    see_off(held.client);
    CHECK_OK(pro_loop_run(loop));
}

TEST(stop, by_a_cancel_leaves_the_listener_to_the_next_server) {
    site *server = plain_site(loop);
    probe *first = start(loop, pro_http_serve(server->listener, server->server));
    settle(loop);
    pro_cancel(&first->op);
    CHECK_ERROR(finish(first), PRO_ECANCELED);
    expect_hello(server, HTTP1);
}
