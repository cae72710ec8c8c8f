/* Switching protocols. */
#include "rig/site.h"

#define OFFER "Connection: keep-alive, Upgrade\r\nUpgrade: other, Chat\r\n"

typedef struct upgrade {
    pro_http_tunnel *tunnel;
    char input[16];
    int error;
    unsigned calls, stops;
} upgrade;

static void on_upgraded(pro_http_tunnel *tunnel, pro_http_text input, int error, void *arg) {
    upgrade *self = arg;
    CHECK(input.size < sizeof self->input);
    memcpy(self->input, input.data, input.size);
    self->tunnel = tunnel;
    self->error = error;
    self->calls++;
}

static client *ask_to_switch(site *server, upgrade *outcome) {
    client *visitor = visit_raw(server);
    send_string(visitor, "GET /hold HTTP/1.1\r\nHost: a\r\n" OFFER "\r\nearly");
    CHECK_OK(pro_http_upgrade(next_held(server), "chat", on_upgraded, outcome));
    CHECK_EQ(outcome->calls, 0);
    return visitor;
}

TEST(upgrade, hands_over_the_socket_and_what_has_come) {
    stop_clock(loop);
    site *server = site_with(loop, (pro_http_options){.connection_limit = 1});
    upgrade outcome = {0};
    client *visitor = ask_to_switch(server, &outcome);
    RUN_UNTIL(loop, outcome.calls);
    CHECK_TEXT(outcome.input, "early");
    pass_time(loop, 100 * SECOND);
    send_string(visitor, "ping");
    expect_text(pro_http_tunnel_socket(outcome.tunnel), "ping");
    send_text(pro_http_tunnel_socket(outcome.tunnel), "pong");
    CHECK_REPLY(fetch(visit(server, HTTP1), "GET /hello", NULL), 503, NULL);
    pro_http_tunnel_close(outcome.tunnel);
    await_close(visitor);
    CHECK_CONTAINS(visitor->received.data, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: chat\r\n");
    CHECK_CONTAINS(visitor->received.data, "Connection: Upgrade\r\n\r\npong");
    expect_hello(server, HTTP1);
}

TEST(upgrade, makes_a_tunnel_that_a_stop_waits_for) {
    stop_clock(loop);
    site *server = plain_site(loop);
    upgrade outcome = {0};
    client *visitor = ask_to_switch(server, &outcome);
    RUN_UNTIL(loop, outcome.calls);
    pro_http_tunnel_on_stop(outcome.tunnel, count_call, &outcome.stops);
    pro_handle_close(server->listener);
    pass_time(loop, 4 * SECOND);
    CHECK_EQ(outcome.stops, 1);
    CHECK_OK(visitor->error);
    PASS_TIME_UNTIL(loop, visitor->error);
    CHECK_EQ(server->serving->finals, 0);
    pro_http_tunnel_close(outcome.tunnel);
    CHECK_OK(finish(server->serving));
}

TEST(upgrade, reports_a_failure_once) {
    upgrade outcome = {0};
    ask_to_switch(plain_site(loop), &outcome);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_EQ(outcome.calls, 1);
    CHECK(outcome.error && !outcome.tunnel);
}

HTTP_TEST(upgrade, needs_an_offer) {
    scene held = hold_request(loop, version, "GET /hold", version == HTTP1 ? OFFER : NULL);
    CHECK_ERROR(pro_http_upgrade(held.exchange, "cha", on_upgraded, NULL), PRO_ENOTSUP);
    CHECK_ERROR(pro_http_upgrade(held.exchange, "chat", NULL, NULL), PRO_EINVAL);
    pro_http_reply_error(held.exchange, 426);
    CHECK_REPLY(held.call, 426, NULL);
}
