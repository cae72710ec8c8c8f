#include "site.h"

void reply_with_arg(pro_http_exchange *exchange, void *arg) {
    pro_http_reply_text(exchange, 200, arg);
}

void count_hook(pro_http_exchange *exchange, void *counter) {
    (void)exchange;
    count_call(counter);
}

static int echo(pro_http_exchange *exchange, void *arg) {
    site *self = arg;
    char piece[8192];
    pro_result result = {0};
    while (!result.error) {
        result = pro_await(pro_http_read(exchange, piece, sizeof piece));
        self->echoed += result.bytes;
        if (!result.error)
            result = pro_await(pro_http_write(exchange, piece, (size_t)result.bytes));
    }
    self->echo_error = result.error;
    return result.error == PRO_EOF ? 0 : result.error;
}

static void hold(pro_http_exchange *exchange, void *arg) {
    site *self = arg;
    CHECK(self->held_count < HELD_LIMIT);
    self->held[self->held_count++] = exchange;
}

static void log_exchange(pro_http_exchange *exchange, void *arg) {
    site *self = arg;
    self->finished++;
    text_print(&self->log, "%s %.40s %d %lu\n", pro_http_method(exchange),
               pro_http_target(exchange), pro_http_status(exchange),
               (unsigned long)pro_http_bytes_sent(exchange));
}

static void release_server(void *server) {
    pro_http_server_release(server);
}

site *site_with(pro_loop *loop, pro_http_options options) {
    site *self = test_alloc(sizeof *self);
    self->loop = loop;
    text_init(&self->log);
    options.allocator = test_allocator();
    options.on_end = log_exchange;
    options.arg = self;
    CHECK_OK(pro_http_server_create(&self->server, &options, NULL));
    test_cleanup(release_server, self->server);
    CHECK_OK(pro_http_route(self->server, "GET /hello", reply_with_arg, "hello"));
    CHECK_OK(pro_http_route_fiber(self->server, "POST /echo", echo, self));
    CHECK_OK(pro_http_route(self->server, "/hold", hold, self));
    CHECK_OK(pro_http_route(self->server, "/hold/{rest...}", hold, self));
    self->listener = tcp_listener(loop);
    return self;
}

site *plain_site(pro_loop *loop) {
    return site_with(loop, (pro_http_options){0});
}

pro_handle *connect_to_site(site *self) {
    if (!self->serving)
        self->serving = start(self->loop, pro_http_serve(self->listener, self->server));
    return connect_to(self->loop, self->listener);
}

client *visit(site *self, http_version version) {
    return client_on(connect_to_site(self), version);
}

client *visit_raw(site *self) {
    return raw_client_on(connect_to_site(self));
}

client *visit_narrowly(site *self, http_version version) {
    test_pair pair = narrow_pair(self->loop);
    CHECK_OK(pro_http_attach(self->server, pro_handle_retain(pair.near)));
    return client_on(pair.far, version);
}

pro_http_exchange *next_held(site *self) {
    RUN_UNTIL(self->loop, self->given_count < self->held_count);
    return self->held[self->given_count++];
}

void await_finished(site *self, unsigned count) {
    RUN_UNTIL(self->loop, self->finished >= count);
}

void expect_hello(site *self, http_version version) {
    CHECK_REPLY(fetch(visit(self, version), "GET /hello", NULL), 200, "hello");
}

uint64_t bytes_held(pro_loop *loop) {
    run_dry(loop);
    return memory_in_use(); /* which the pool of a test's loop allocates from too */
}

scene hold_call(site *server, call *request) {
    return (scene){server, request->client, request, next_held(server)};
}

scene hold_request(pro_loop *loop, http_version version, const char *line, const char *headers) {
    site *server = plain_site(loop);
    return hold_call(server, send_call(visit(server, version), line, headers));
}

scene hold_upload(site *server, http_version version, const char *headers) {
    return hold_call(server, open_call(visit(server, version), "POST /hold", headers));
}
