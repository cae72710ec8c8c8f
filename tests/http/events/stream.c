/* The client speaks HTTP/1.0 where it can, so that the events come without chunks. */
#include "support/fuzz.h"
#include "support/test.h"

#include <proactor/http_events.h>

#define GET_1_0 "GET / HTTP/1.0\r\n\r\n"
#define GET_1_1 "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n"

typedef struct subscription {
    pro_http_server *server;
    pro_http_events_options options;
    pro_http_exchange *exchange; /* until it is cancelled */
    pro_handle *client;
    char head[512];
} subscription;

static void on_cancel(pro_http_exchange *exchange, void *arg) {
    ((subscription *)arg)->exchange = NULL;
    pro_http_end(exchange);
}

static void on_request(pro_http_exchange *exchange, void *arg) {
    subscription *self = arg;
    int error = pro_http_begin_events(exchange, &self->options);
    if (error) {
        pro_http_fail(exchange, error);
        return;
    }
    self->exchange = exchange;
    pro_http_on_cancel(exchange, on_cancel, self);
}

static void release_server(void *server) {
    pro_http_server_release(server);
}

static subscription *ask(pro_loop *loop, pro_http_events_options options, const char *request) {
    subscription *self = test_alloc(sizeof *self);
    self->options = options;
    CHECK_OK(pro_http_server_create(&self->server, NULL, NULL));
    test_cleanup(release_server, self->server);
    CHECK_OK(pro_http_route(self->server, "GET /", on_request, self));
    test_pair pair = tcp_pair_with(loop, &(pro_socket_options){.no_delay = true,
                                                               .send_buffer_size = 1 << 16,
                                                               .receive_buffer_size = 1 << 16});
    CHECK_OK(pro_http_attach(self->server, pro_handle_retain(pair.near)));
    send_text(self->client = pair.far, request);
    return self;
}

static subscription *subscribe(pro_loop *loop, pro_http_events_options options,
                               const char *request) {
    subscription *self = ask(loop, options, request);
    for (size_t i = 0; i < sizeof self->head - 1 && !strstr(self->head, "\r\n\r\n"); i++)
        CHECK_OK(pro_block_on(loop, pro_read(self->client, self->head + i, 1)));
    return self;
}

static pro_result send_event(subscription *self, pro_http_event event) {
    return pro_block_on(pro_http_loop(self->exchange), pro_http_send_event(self->exchange, &event));
}

static void release_payload(void *payload) {
    pro_payload_release(payload);
}

static pro_payload *encode(pro_loop *loop, size_t size) {
    pro_payload *payload;
    pro_http_event event = {.data = memset(test_alloc(size), 'x', size), .size = size};
    CHECK_OK(pro_http_encode_event(loop, &event, &payload));
    test_cleanup(release_payload, payload);
    return payload;
}

TEST(events, begin_with_the_head_and_carry_every_field) {
    subscription *self = subscribe(loop, (pro_http_events_options){0}, GET_1_0);
    CHECK_CONTAINS(self->head, "HTTP/1.1 200 ");
    CHECK_CONTAINS(self->head, "\r\nContent-Type: text/event-stream\r\n");
    CHECK_CONTAINS(self->head, "\r\nCache-Control: no-cache\r\n");
    CHECK_OK(send_event(
        self,
        (pro_http_event){.name = "n", .id = "7", .retry = PRO_SECOND, .data = " a", .size = 2}));
    CHECK_OK(send_event(self, (pro_http_event){.id = ""}));
    CHECK_OK(send_event(self, (pro_http_event){.data = ""}));
    CHECK_OK(pro_block_on(
        loop, pro_http_send_encoded_event(self->exchange, pro_payload_retain(encode(loop, 2)))));
    expect_text(self->client, "event: n\nid: 7\nretry: 1000\ndata:  a\n\n"
                              "id: \n\ndata: \n\ndata: xx\n\n");
}

TEST(events, cannot_be_split_by_their_text) {
    subscription *self = subscribe(loop, (pro_http_events_options){0}, GET_1_0);
    const pro_http_event bad[] = {{.name = "a\nid: 1"}, {.name = "a\r"}, {.id = "1\n\ndata: x"},
                                  {.id = "\r"},         {.size = 1},     {.retry = -1}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CHECK_ERROR(send_event(self, bad[i]), PRO_EINVAL);
    CHECK_ERROR(pro_block_on(loop, pro_http_send_encoded_event(self->exchange, NULL)), PRO_EINVAL);
    static const char text[] = "a\n\nevent: b\r\rc\r\nd\n";
    CHECK_OK(send_event(self, (pro_http_event){.data = text, .size = sizeof text - 1}));
    expect_text(self->client,
                "data: a\ndata: \ndata: event: b\ndata: \ndata: c\ndata: d\ndata: \n\n");
}

BARE_TEST(events, hold_up_under_random_text) {
    for (int round = 0; round < 200; round++) {
        uint8_t text[8];
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = (uint8_t) "\r\n: ab"[test_random(7)];
        LLVMFuzzerTestOneInput(text, sizeof text);
    }
}

TEST(events, give_way_to_comments_on_a_quiet_stream) {
    subscription *self =
        subscribe(loop, (pro_http_events_options){.heartbeat = PRO_MILLISECOND}, GET_1_0);
    expect_text(self->client, ":\n\n:\n\n");
    pro_handle_close(self->client);
    CHECK_OK(pro_loop_run(loop));
    CHECK(!self->exchange);
}

TEST(events, queue_up_to_the_limit_for_a_slow_client) {
    subscription *self =
        subscribe(loop, (pro_http_events_options){.queue_limit = 2 << 20}, GET_1_0);
    pro_payload *large = encode(loop, 1 << 20), *small = encode(loop, 16);
    uint64_t before = memory_in_use();
    CHECK_OK(pro_http_try_send_event(self->exchange, large));
    CHECK_ERROR(pro_http_try_send_event(self->exchange, large), PRO_EFULL);
    size_t count = 0;
    while (!pro_http_try_send_event(self->exchange, small))
        count++;
    CHECK_EQ(count, ((1 << 20) - 1024 - 8) / (small->size + 1024));
    CHECK_LE(memory_in_use() - before, 1 << 20);
    size_t size = large->size + count * small->size;
    char *received = test_alloc(size);
    CHECK_OK(pro_block_on(loop, pro_read_exactly(self->client, received, size)));
    CHECK_MEMORY(received + size - small->size, small->data, small->size);
    CHECK_OK(pro_http_try_send_event(self->exchange, large));
}

TEST(events, are_cut_off_by_a_deadline_on_a_stalled_client) {
    subscription *self = subscribe(loop, (pro_http_events_options){0}, GET_1_1);
    pro_request sending =
        pro_http_send_encoded_event(self->exchange, pro_payload_retain(encode(loop, 2 << 20)));
    CHECK_ERROR(pro_block_on(loop, pro_timeout(sending, 10 * PRO_MILLISECOND)), PRO_ETIMEDOUT);
    CHECK_OK(pro_loop_run(loop));
    CHECK(!self->exchange);
}

TEST(events, end_properly_when_the_server_stops) {
    subscription *self = subscribe(loop, (pro_http_events_options){0}, GET_1_1);
    pro_http_stop(self->server, loop, PRO_FOREVER);
    CHECK_OK(pro_http_try_send_event(self->exchange, encode(loop, 1)));
    CHECK_OK(pro_loop_run(loop));
    CHECK(!self->exchange);
    expect_text(self->client, "9\r\ndata: x\n\n\r\n0\r\n\r\n");
}

TEST(events, are_only_a_head_for_head) {
    subscription *self =
        subscribe(loop, (pro_http_events_options){0}, "HEAD / HTTP/1.1\r\nHost: a.test\r\n\r\n");
    CHECK_CONTAINS(self->head, "text/event-stream");
    RUN_UNTIL(loop, !self->exchange);
    send_text(self->client, GET_1_1);
    expect_text(self->client, "HTTP/1.1 200 ");
}

BARE_TEST(events, survive_running_out_of_memory_at_each_step) {
    bool has_failed = true;
    for (uint64_t allowed = 0; has_failed; allowed++) {
        pro_loop *loop = test_loop(NULL);
        pro_payload *payload = encode(loop, 1);
        subscription *self = ask(loop, (pro_http_events_options){0}, "");
        settle(loop);
        probe *asking = start(loop, pro_write(self->client, GET_1_1, strlen(GET_1_1)));
        memory_fail_after(allowed);
        finish(asking);
        settle(loop);
        if (self->exchange) {
            pro_http_try_send_event(self->exchange, payload);
            send_event(self, (pro_http_event){.data = "x", .size = 1});
        }
        has_failed = memory_restore();
        pro_handle_close(self->client);
        CHECK_OK(pro_loop_run(loop));
        CHECK(!self->exchange);
        CHECK_OK(pro_loop_destroy(loop));
    }
}
