/* WebSocket with its default time limits, on a network that splits transfers. */
#include "http/websocket/peer.h"
#include "support/simulation.h"

#include <proactor/extend.h>

enum {
    MESSAGE_SIZE = 1 << 20,
    PIECE_SIZE = MESSAGE_SIZE / 16,
    SOCKET_BUFFER_SIZE = 16 * 1024
};

/* It sends one large message, and a few more if the peer asks. */
static int talk(pro_websocket *socket, void *message) {
    pro_await(pro_websocket_send(socket, PRO_WEBSOCKET_BINARY, message, MESSAGE_SIZE));
    pro_result asked = pro_await(pro_websocket_recv(socket));
    if (asked.error)
        return asked.error;
    pro_result_release(&asked);
    /* All but the first share a write, which stalls in the second. */
    pro_request sends[] = {
        pro_websocket_send(socket, PRO_WEBSOCKET_TEXT, "a", 1),
        pro_websocket_send(socket, PRO_WEBSOCKET_BINARY, message, 2 * PIECE_SIZE - 100),
        pro_timeout(pro_websocket_send(socket, PRO_WEBSOCKET_TEXT, "b", 1), PRO_SECOND),
        pro_websocket_send(socket, PRO_WEBSOCKET_TEXT, "c", 1)};
    pro_future *sent[COUNT_OF(sends)];
    for (size_t i = 0; i < COUNT_OF(sends); i++)
        sent[i] = pro_async(pro_fiber_loop(), sends[i]);
    for (size_t i = 0; i < COUNT_OF(sends); i++)
        CHECK_ERROR(pro_await(pro_future_consume(sent[i])), i == 2 ? PRO_ETIMEDOUT : 0);
    return 0;
}

static void upgrade(pro_http_exchange *exchange, void *message) {
    CHECK_OK(pro_websocket_accept_fiber(exchange, NULL, talk, message));
}

HOST(server) {
    pro_http_server *routes;
    pro_http_options options = {.allocator = pro_loop_allocator(loop)};
    CHECK_OK(pro_http_server_create(&routes, &options, NULL));
    CHECK_OK(pro_http_route(routes, "/", upgrade, arg));
    pro_socket_options small = {.send_buffer_size = SOCKET_BUFFER_SIZE};
    pro_await(pro_http_serve(await_handle(pro_listen("0.0.0.0:80", &small)), routes));
}

static void await_bytes(pro_handle *socket, const char *expected, size_t size) {
    char *received = pro_loop_allocate(pro_fiber_loop(), size);
    CHECK_OK(pro_await(pro_read_exactly(socket, received, size)));
    CHECK_MEMORY(received, expected, size);
    pro_loop_free(pro_fiber_loop(), received, size);
}

/* It reads as far as the message's first byte. */
static pro_handle *open_connection(void) {
    pro_socket_options small = {.receive_buffer_size = SOCKET_BUFFER_SIZE};
    pro_handle *socket = await_handle(pro_connect("10.0.0.1:80", &small));
    CHECK_OK(pro_await(pro_write(socket, UPGRADE "\r\n", sizeof UPGRADE + 1)));
    char head[512] = "";
    for (size_t i = 0; i < sizeof head - 1 && !strstr(head, "\r\n\r\n"); i++)
        CHECK_OK(pro_await(pro_read(socket, head + i, 1)));
    await_bytes(socket, "\x82\x7F\0\0\0\0\0\x10\0\0", 10);
    return socket;
}

HOST(slow) {
    pro_handle *socket = open_connection();
    for (size_t done = 0; done < MESSAGE_SIZE; done += PIECE_SIZE) {
        pro_await(pro_sleep(20 * PRO_SECOND));
        await_bytes(socket, (const char *)arg + done, PIECE_SIZE);
    }
}

HOST(stalled) {
    pro_handle *socket = open_connection();
    pro_await(pro_sleep(61 * PRO_SECOND));
    static char room[MESSAGE_SIZE];
    CHECK_ERROR(pro_await(pro_read_exactly(socket, room, sizeof room)), PRO_ECONNRESET);
}

HOST(silent) {
    pro_handle *socket = open_connection();
    await_bytes(socket, arg, MESSAGE_SIZE);
    await_bytes(socket, "\x89\0", 2);
    CHECK_EQ(world_time() / PRO_SECOND, 30);
    await_bytes(socket, "\x88\x02\x03\xF3", 4);
    CHECK_EQ(world_time() / PRO_SECOND, 60);
}

HOST(late) {
    pro_handle *socket = open_connection();
    await_bytes(socket, arg, MESSAGE_SIZE);
    CHECK_OK(pro_await(pro_write(socket, "\x81\x80mask", 6)));
    pro_await(pro_sleep(2 * PRO_SECOND));
    await_bytes(socket, "\x81\1a\x82\x7F\0\0\0\0\0\1\xFF\x9C", 13);
    await_bytes(socket, arg, 2 * PIECE_SIZE - 100);
    await_bytes(socket, "\x81\1c\x88\2\3\xE8", 7);
}

static void add_hosts(pro_sim *sim, void *message) {
    ADD_HOST(sim, server, .arg = message, .daemon = true);
    ADD_HOST(sim, slow, .arg = message);
    ADD_HOST(sim, stalled, .arg = message);
    ADD_HOST(sim, silent, .arg = message);
    ADD_HOST(sim, late, .arg = message);
    INJECT(sim, PRO_SIM_SHORT_TRANSFER, .rate = 0.5);
}

BARE_TEST(websocket, keeps_its_time_limits_with_slow_stalled_and_silent_peers) {
    pro_sim_plan plan = {.seeds = 2, .twice = true, .folder = ""};
    CHECK_OK(pro_sim_explore(add_hosts, test_pattern(MESSAGE_SIZE), &plan, NULL));
}
