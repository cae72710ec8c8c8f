#include "peer.h"

enum {
    SOCKET_BUFFER_SIZE = 64 * 1024,
    HEAD_SIZE_MAX = 1024
};

static void release_kept(void *kept) {
    pro_websocket_release(*(pro_websocket **)kept);
}

static void on_open(pro_websocket *socket, void *arg) {
    site *at = arg;
    if (at->socket) {
        pro_websocket **earlier = test_alloc(sizeof(pro_websocket *));
        *earlier = at->socket;
        test_cleanup(release_kept, earlier);
    }
    at->socket = socket;
}

static void upgrade(pro_http_exchange *exchange, void *arg) {
    site *at = arg;
    at->outcome = at->fiber ? pro_websocket_accept_fiber(exchange, &at->options, at->fiber, at)
                            : pro_websocket_accept(exchange, &at->options, on_open, at);
}

void release_socket(site *at) {
    pro_websocket_release(at->socket);
    at->socket = NULL;
}

static void close_site(void *arg) {
    site *at = arg;
    release_socket(at);
    pro_http_server_release(at->server);
}

site *open_site(pro_loop *loop, pro_websocket_options options) {
    return open_site_with(loop, NULL, options);
}

site *open_site_with(pro_loop *loop, const pro_http_options *serving,
                     pro_websocket_options options) {
    site *at = test_alloc(sizeof *at);
    *at = (site){.loop = loop, .options = options};
    CHECK_OK(pro_http_server_create(&at->server, serving, NULL));
    CHECK_OK(pro_http_route(at->server, "/", upgrade, at));
    test_cleanup(close_site, at);
    return at;
}

pro_handle *ask(site *at, const char *request) {
    pro_socket_options options = {.no_delay = true,
                                  .send_buffer_size = SOCKET_BUFFER_SIZE,
                                  .receive_buffer_size = SOCKET_BUFFER_SIZE};
    test_pair pair = tcp_pair_with(at->loop, &options);
    CHECK_OK(pro_http_attach(at->server, pro_handle_retain(pair.near)));
    pro_handle *client = at->secure ? at->secure(at->client_config, pair.far, "a.test") : pair.far;
    send_text(client, request);
    return client;
}

static char *read_exactly(pro_handle *client, char *data, size_t size) {
    CHECK_OK(pro_block_on(pro_handle_loop(client), pro_read_exactly(client, data, size)));
    return data;
}

const char *read_head(pro_handle *client) {
    char *head = test_alloc(HEAD_SIZE_MAX);
    for (size_t size = 0; !strstr(head, "\r\n\r\n"); size++) {
        CHECK_LE(size, HEAD_SIZE_MAX - 2);
        read_exactly(client, head + size, 1);
    }
    return head;
}

pro_handle *join(site *at) {
    const pro_websocket *earlier = at->socket;
    pro_handle *client = ask(at, UPGRADE "\r\n");
    CHECK_CONTAINS(read_head(client), "HTTP/1.1 101 ");
    RUN_UNTIL(at->loop, at->fiber || at->socket != earlier);
    return client;
}

void add_frame(pro_iovec *wire, int first_byte, const void *data, size_t size) {
    static const uint8_t mask[] = {0x37, 0xFA, 0x21, 0x3D};
    uint8_t *next = (uint8_t *)wire->data + wire->size;
    size_t extension = size < 126 ? 0 : size < 65536 ? 2 : 8;
    *next++ = (uint8_t)first_byte;
    *next++ = (uint8_t)(0x80 | (!extension ? size : extension == 2 ? 126 : 127));
    while (extension--)
        *next++ = (uint8_t)((uint64_t)size >> 8 * extension);
    next = (uint8_t *)memcpy(next, mask, sizeof mask) + sizeof mask;
    for (size_t i = 0; i < size; i++)
        *next++ = ((const uint8_t *)data)[i] ^ mask[i % sizeof mask];
    wire->size = (size_t)(next - (uint8_t *)wire->data);
}

void send_frame(pro_handle *client, int first_byte, const void *data, size_t size) {
    pro_iovec wire = {test_alloc(size + 14), 0};
    add_frame(&wire, first_byte, data, size);
    CHECK_OK(pro_block_on(pro_handle_loop(client), pro_write(client, wire.data, wire.size)));
}

pro_iovec read_frame(pro_handle *client, int *first_byte) {
    uint8_t header[8];
    read_exactly(client, (char *)header, 2);
    *first_byte = header[0];
    size_t size = header[1], extension = size < 126 ? 0 : size == 126 ? 2 : 8;
    CHECK_LE(size, 127); /* not masked */
    read_exactly(client, (char *)header, extension);
    for (size_t i = 0; i < extension; i++)
        size = (i ? size << 8 : 0) | header[i];
    CHECK_EQ(extension, size < 126 ? 0 : size < 65536 ? 2 : 8);
    return (pro_iovec){read_exactly(client, test_alloc(size + 1), size), size};
}

void expect_frame(pro_handle *client, int first_byte, const void *data, size_t size) {
    int actual;
    pro_iovec payload = read_frame(client, &actual);
    CHECK_EQ(actual, first_byte);
    CHECK_EQ(payload.size, size);
    CHECK_MEMORY(payload.data, data, size);
}

void expect_close(pro_handle *client, int code) {
    int first_byte;
    pro_iovec payload = read_frame(client, &first_byte);
    const uint8_t *bytes = payload.data;
    CHECK_EQ(first_byte, CLOSE);
    CHECK_EQ(payload.size, 2);
    CHECK_EQ(bytes[0] << 8 | bytes[1], code);
}

void expect_end(pro_handle *client) {
    char byte;
    CHECK_ERROR(pro_block_on(pro_handle_loop(client), pro_read(client, &byte, 1)), PRO_EOF);
}

int drain(pro_handle *client) {
    for (;;) {
        pro_result result = pro_block_on(pro_handle_loop(client), pro_recv(client));
        if (result.error)
            return result.error;
        pro_result_release(&result);
    }
}

void expect_message(pro_result result, pro_websocket_type type, const void *data, size_t size) {
    CHECK_BYTES(result, size);
    const pro_websocket_message *message = result.pointer;
    CHECK_EQ(message->type, type);
    CHECK_EQ(message->size, size);
    CHECK_MEMORY(message->data, data, size);
    CHECK_EQ(message->data[size], '\0');
    pro_result_release(&result);
}

probe *start_flood(site *at) {
    probe *sending = start(at->loop, pro_websocket_send(at->socket, PRO_WEBSOCKET_BINARY,
                                                        test_pattern(FLOOD_SIZE), FLOOD_SIZE));
    settle(at->loop);
    return sending;
}

int echo(pro_websocket *socket, void *arg) {
    (void)arg;
    for (;;) {
        pro_result received = pro_await(pro_websocket_recv(socket));
        if (received.error)
            return received.error;
        const pro_websocket_message *message = received.pointer;
        pro_await(pro_websocket_send(socket, message->type, message->data, message->size));
        pro_result_release(&received);
    }
}
