/* Echo on libuv: one shared read buffer and uv_try_write, so a message costs no allocation. */
#include "libuv_server.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Larger than the largest message: after a read that fills the buffer, libuv reads again. */
enum {
    BUFFER_SIZE = 128 * 1024
};

/* What the socket had no room for. Nothing is read until it has gone. */
typedef struct unsent {
    uv_write_t request;
    char data[];
} unsent;

static size_t write_limit;

static void on_read(uv_stream_t *client, ssize_t size, const uv_buf_t *buffer);

static void lend_buffer(uv_handle_t *client, size_t suggested, uv_buf_t *buffer) {
    static char shared[BUFFER_SIZE];
    (void)client;
    (void)suggested;
    *buffer = (uv_buf_t){.base = shared, .len = sizeof shared};
}

static void on_closed(uv_handle_t *client) {
    free(client);
}

static void on_written(uv_write_t *request, int status) {
    uv_stream_t *client = request->handle;
    free(request);
    if (status < 0 || uv_read_start(client, lend_buffer, on_read) < 0)
        uv_close((uv_handle_t *)client, on_closed);
}

static void write_later(uv_stream_t *client, const char *data, size_t size) {
    unsent *rest = peer_allocate(sizeof *rest + size);
    uv_buf_t buffer = {.base = memcpy(rest->data, data, size), .len = size};
    uv_read_stop(client);
    peer_check(uv_write(&rest->request, client, &buffer, 1, on_written), "uv_write");
}

static void on_read(uv_stream_t *client, ssize_t size, const uv_buf_t *buffer) {
    ssize_t result = size;
    ssize_t sent = 0;
    while (result > 0 && sent < size) {
        uv_buf_t reply = {buffer->base + sent, MIN((size_t)(size - sent), write_limit)};
        result = uv_try_write(client, &reply, 1);
        sent += MAX(result, 0);
    }
    if (result == UV_EAGAIN)
        write_later(client, buffer->base + sent, (size_t)(size - sent));
    else if (result < 0)
        uv_close((uv_handle_t *)client, on_closed);
}

static void on_connection(uv_stream_t *listener, int status) {
    peer_check(status, "accept");
    uv_tcp_t *client = peer_allocate(sizeof *client);
    peer_check(uv_tcp_init(listener->loop, client), "uv_tcp_init");
    peer_check(uv_accept(listener, (uv_stream_t *)client), "uv_accept");
    peer_check(uv_read_start((uv_stream_t *)client, lend_buffer, on_read), "uv_read_start");
}

int main(void) {
    write_limit = peer_write_limit();
    return serve_on_libuv(on_connection);
}
