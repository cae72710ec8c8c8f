/* A server and its client on simulated hosts. */
#include "rig/client.h"
#include "support/simulation.h"

#include <proactor/http.h>

enum {
    BODY_SIZE = 200000
};

typedef struct story {
    http_version version;
    const char *body;
    int handler_error;
    pro_time handler_ended_at;
} story;

static int echo(pro_http_exchange *exchange, void *arg) {
    story *self = arg;
    pro_result body = pro_await(pro_http_read_body(exchange, BODY_SIZE));
    self->handler_error = body.error;
    self->handler_ended_at = world_time();
    return body.error ? body.error
                      : pro_await(pro_http_write(exchange, body.pointer, (size_t)body.bytes)).error;
}

/* All of the server goes when its host ends, as LeakSanitizer checks. */
HOST(server) {
    pro_http_server *service;
    CHECK_OK(pro_http_server_create(&service, NULL, NULL));
    CHECK_OK(pro_http_route_fiber(service, "POST /echo", echo, arg));
    pro_await(pro_http_serve(await_handle(pro_listen("0.0.0.0:80", NULL)), service));
}

static client *connect_to_server(http_version version) {
    pro_loop *loop;
    CHECK_OK(pro_loop_create(&loop, NULL, NULL));
    CHECK_OK(pro_block_on(loop, pro_sleep(PRO_SECOND)));
    pro_result connected = pro_block_on(loop, pro_connect_host("server:80", NULL));
    CHECK_OK(connected);
    return client_on(connected.handle, version);
}

static int poster(void *arg) {
    const story *self = arg;
    client *visitor = connect_to_server(self->version);
    call *request = post(visitor, "POST /echo", self->body, BODY_SIZE);
    expect_body(request, self->body, BODY_SIZE);
    CHECK_CONTAINS(request->headers.data, "date: Tue, 01 Jan 2030 00:00:01 GMT\n");
    CHECK_OK(pro_block_on(visitor->loop, pro_sleep(50 * PRO_SECOND)));
    CHECK_CONTAINS(fetch(visitor, "GET /", NULL)->headers.data, " 2030 00:00:51 GMT\n");
    return 0;
}

static void post_over_a_bad_network(pro_sim *sim, void *arg) {
    ADD_HOST(sim, server, .arg = arg, .daemon = true);
    ADD_HOST(sim, poster, .arg = arg);
    INJECT(sim, PRO_SIM_SHORT_TRANSFER, .rate = 0.3);
    INJECT(sim, PRO_SIM_DELAY, .rate = 0.1, .duration = 2 * MS);
}

HTTP_TEST(simulated, server_runs_alike_for_a_seed) {
    (void)loop;
    story self = {.version = version, .body = test_pattern(BODY_SIZE)};
    pro_sim_plan plan = {.seeds = 5, .twice = true, .folder = ""};
    CHECK_OK(pro_sim_explore(post_over_a_bad_network, &self, &plan, NULL));
}

static int staller(void *arg) {
    call *request = open_call(connect_to_server(((const story *)arg)->version), "POST /echo", NULL);
    send_body(request, "a", 1, false);
    await_call(request);
    return 0;
}

HTTP_TEST(simulated, client_that_loses_power_is_timed_out) {
    (void)loop;
    story self = {.version = version};
    pro_sim *sim = test_world((pro_sim_options){0});
    ADD_HOST(sim, server, .arg = &self, .daemon = true);
    INJECT(sim, PRO_SIM_POWER_CUT, .host = ADD_HOST(sim, staller, .arg = &self),
           .after = 2 * PRO_SECOND, .duration = PRO_FOREVER);
    CHECK_OK(pro_sim_run_for(sim, 100 * PRO_SECOND));
    CHECK_ERROR(self.handler_error, PRO_ETIMEDOUT);
    CHECK_EQ(self.handler_ended_at / PRO_SECOND, 61);
}
