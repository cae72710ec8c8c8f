/* A server, and a client on the same loop that writes frames byte by byte. */
#ifndef TESTS_HTTP_WEBSOCKET_PEER_H
#define TESTS_HTTP_WEBSOCKET_PEER_H

#include "support/test.h"

#include <proactor/http_websocket.h>

#define REQUEST_LINES "GET / HTTP/1.1\r\nHost: a.test\r\n"
#define SWITCH_LINES "Connection: keep-alive, Upgrade\r\nUpgrade: WebSocket\r\n"
#define VERSION_LINE "Sec-WebSocket-Version: 13\r\n"
#define KEY_LINE "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n"
#define UPGRADE REQUEST_LINES SWITCH_LINES VERSION_LINE KEY_LINE

/* A frame's first byte. */
enum {
    MORE = 0x00,
    TEXT_BEGINS = 0x01,
    LAST = 0x80,
    TEXT = 0x81,
    BINARY = 0x82,
    CLOSE = 0x88,
    PING = 0x89,
    PONG = 0x8A
};

/* Far more than the sockets between the two can hold. */
#define FLOOD_SIZE ((size_t)2 << 20)

typedef struct site {
    pro_loop *loop;
    pro_http_server *server;
    pro_websocket_options options;
    pro_websocket_fiber_fn *fiber; /* gets each connection, with the site as its `arg` */
    int outcome;                   /* of the latest accept */
    pro_websocket *socket;         /* the latest, if there is no fiber; the test may clear it */
    /* If set, it puts each client's end in TLS. */
    pro_handle *(*secure)(struct pro_tls_config *config, pro_handle *transport, const char *host);
    struct pro_tls_config *client_config;
} site;

/* The server's connections are released when the test ends, after the loop. */
site *open_site(pro_loop *loop, pro_websocket_options options);
site *open_site_with(pro_loop *loop, const pro_http_options *serving,
                     pro_websocket_options options);

/* Connects, with small socket buffers, and returns the client's end. */
pro_handle *ask(site *at, const char *request);
const char *read_head(pro_handle *client);

/* Makes the whole handshake. */
pro_handle *join(site *at);

/* Releases the latest connection now. */
void release_socket(site *at);

/* Appends a masked frame. */
void add_frame(pro_iovec *wire, int first_byte, const void *data, size_t size);
void send_frame(pro_handle *client, int first_byte, const void *data, size_t size);
#define SEND(client, first_byte, literal)                                                          \
    send_frame(client, first_byte, literal, sizeof(literal) - 1)

/* Returns the payload, and sets `*first_byte`. */
pro_iovec read_frame(pro_handle *client, int *first_byte);
void expect_frame(pro_handle *client, int first_byte, const void *data, size_t size);
#define EXPECT(client, first_byte, literal)                                                        \
    expect_frame(client, first_byte, literal, sizeof(literal) - 1)

void expect_close(pro_handle *client, int code);
void expect_end(pro_handle *client);

/* Reads until an error, and returns that. */
int drain(pro_handle *client);

/* Checks and releases what a receive gave. */
void expect_message(pro_result result, pro_websocket_type type, const void *data, size_t size);

static inline pro_result receive(site *at) {
    return pro_block_on(at->loop, pro_websocket_recv(at->socket));
}

static inline pro_request text_for(site *at, const char *text) {
    return pro_websocket_send(at->socket, PRO_WEBSOCKET_TEXT, text, strlen(text));
}

/* Starts a send that cannot finish until the client reads. */
probe *start_flood(site *at);

int echo(pro_websocket *socket, void *arg);

#endif
