/* Whatever a client sends, in either protocol, its connection ends once it has closed, every
 * exchange ends once, and no memory is left. The first byte chooses how the rest is sent. */
#include "support/fuzz.h"

#include <proactor/http.h>
#include <proactor/proactor.h>

#include <string.h>

enum {
    WITH_PREFACE = 1 << 0,
    NEVER_READS = 1 << 1,
    STOPS_HALFWAY = 1 << 2,
    PIECE_SHIFT = 3
};

typedef struct tally {
    size_t bytes;
    unsigned exchanges;
} tally;

static void *allocate(void *state, size_t size) {
    ((tally *)state)->bytes += size;
    return malloc(size);
}

static void release(void *state, void *memory, size_t size) {
    ((tally *)state)->bytes -= size;
    free(memory);
}

/* ---- Handlers ---- */

static void count_end(pro_http_exchange *exchange, void *arg) {
    (void)exchange;
    REQUIRE(((tally *)arg)->exchanges--);
}

/* It passes on the client's own text, which must not fail. */
static void inspect(pro_http_exchange *exchange, void *arg) {
    ((tally *)arg)->exchanges++;
    REQUIRE(!pro_http_on_end(exchange, count_end, arg));
    REQUIRE(*pro_http_path(exchange) == '/' && !strstr(pro_http_path(exchange), "/../"));
    size_t position = 0;
    for (pro_http_field field; (field = pro_http_next_header(exchange, NULL, &position)).name;)
        REQUIRE(*field.name && !strpbrk(field.name, ": \r\n") && !strpbrk(field.value, "\r\n"));
    REQUIRE(!pro_http_add_header(exchange, "Target", pro_http_target(exchange)));
    pro_http_query(exchange, "a");
    pro_http_cookie(exchange, "a");
    pro_http_next(exchange);
}

static void reply_at_length(pro_http_exchange *exchange, void *arg) {
    static const char body[70000];
    (void)arg;
    pro_http_reply_borrowed(exchange, 200, NULL, body, sizeof body, NULL, NULL);
}

static void reply_to_result(pro_http_exchange *exchange, pro_result result, void *arg) {
    (void)arg;
    if (result.error)
        pro_http_fail(exchange, result.error);
    else
        pro_http_reply(exchange, 200, NULL, result.pointer, (size_t)result.bytes);
}

static void collect(pro_http_exchange *exchange, void *arg) {
    pro_http_submit(exchange, pro_http_read_body(exchange, 100), reply_to_result, arg);
}

static void wait_for_cancel(pro_http_exchange *exchange, void *arg) {
    pro_http_submit(exchange, pro_never(), reply_to_result, arg);
}

static int echo(pro_http_exchange *exchange, void *arg) {
    (void)arg;
    char piece[16];
    pro_result result;
    while (!(result = pro_await(pro_http_read(exchange, piece, sizeof piece))).error)
        pro_await(pro_http_write(exchange, piece, (size_t)result.bytes));
    return result.error == PRO_EOF ? 0 : result.error;
}

static pro_http_server *create_server(tally *counts) {
    pro_http_options options = {
        .head_limit = 512, .target_limit = 64, .body_limit = 1000, .stream_limit = 3};
    pro_http_server *server;
    REQUIRE(!pro_http_server_create(&server, &options, NULL));
    pro_http_wrap(server, "/", inspect, counts);
    pro_http_route(server, "GET /", reply_at_length, NULL);
    pro_http_route_fiber(server, "POST /", echo, NULL);
    pro_http_route(server, "GET /{name}", wait_for_cancel, NULL);
    pro_http_route(server, "/{rest...}", collect, NULL);
    return server;
}

/* ---- The client ---- */

static void send_piece(pro_handle *socket, const void *data, size_t size) {
    pro_loop *loop = pro_handle_loop(socket);
    pro_block_on(loop, pro_write(socket, data, size));
    for (int turn = 0; turn < 3; turn++)
        REQUIRE(!pro_loop_run_once(loop, 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    static const char preface[] = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0";
    if (!size || size > 1024) /* more could fill the socket */
        return 0;
    tally counts = {0};
    pro_loop *loop;
    pro_loop_options options = {.backend = "poll",
                                .allocator = &(pro_allocator){allocate, release, &counts},
                                .buffer_size = 256};
    REQUIRE(!pro_loop_create(&loop, &options, NULL));
    pro_http_server *server = create_server(&counts);
    pro_handle *near, *far;
    REQUIRE(!pro_socket_pair(loop, &near, &far) && !pro_http_attach(server, near));
    pro_op reading = {0};
    if (!(*input & NEVER_READS))
        pro_submit(loop, &reading, pro_recv_each(far), NULL, NULL);
    if (*input & WITH_PREFACE)
        send_piece(far, preface, sizeof preface - 1);
    size_t piece = 1 + size / 64 + (size_t)(*input >> PIECE_SHIFT) * 8;
    for (size_t sent = 1; sent < size; sent += piece) {
        if (*input & STOPS_HALFWAY && sent > size / 2)
            pro_http_stop(server, loop, PRO_FOREVER);
        send_piece(far, input + sent, size - sent < piece ? size - sent : piece);
    }
    pro_handle_release(far);
    /* HTTP/1 cannot see a client leave behind requests that it has not yet read. */
    if (!(*input & WITH_PREFACE))
        REQUIRE(!pro_loop_run_once(loop, 0));
    else
        REQUIRE(!pro_loop_run(loop));
    REQUIRE(!pro_loop_destroy(loop));
    pro_http_server_release(server);
    REQUIRE(!counts.exchanges && !counts.bytes);
    return 0;
}
