/* The lockstep client for HTTP/2. Each connection sends all its requests in one write. */
#include "load.h"
#include "transport.h"

#include <errno.h>
#include <nghttp2/nghttp2.h>
#include <stdlib.h>
#include <string.h>

enum {
    STREAM_LIMIT = 100
};

typedef struct reply {
    bool is_ok;
    size_t size;
} reply;

typedef struct connection {
    const http_load *load;
    nghttp2_session *session;
    int unanswered;
    bool is_wrong;
    reply replies[STREAM_LIMIT];
} connection;

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
                     void *arg) {
    (void)name_size, (void)value_size, (void)flags, (void)arg;
    reply *current = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    if (current && strcmp((const char *)name, ":status") == 0)
        current->is_ok = strcmp((const char *)value, "200") == 0;
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *data,
                   size_t size, void *arg) {
    (void)flags;
    connection *self = arg;
    reply *current = nghttp2_session_get_stream_user_data(session, id);
    self->is_wrong |= !load_is_body(self->load, data, size, current->size);
    current->size += size;
    return 0;
}

static int on_closed(nghttp2_session *session, int32_t id, uint32_t code, void *arg) {
    connection *self = arg;
    const reply *current = nghttp2_session_get_stream_user_data(session, id);
    self->is_wrong |= code || !current->is_ok || current->size != load_body_size(self->load);
    self->unanswered--;
    return 0;
}

/* The windows are as wide as those of h2load. */
static bool open_session(connection *self) {
    static const nghttp2_settings_entry wide = {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, 1 << 30};
    nghttp2_session_callbacks *callbacks;
    if (nghttp2_session_callbacks_new(&callbacks))
        return false;
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_closed);
    int error = nghttp2_session_client_new(&self->session, callbacks, self);
    nghttp2_session_callbacks_del(callbacks);
    return !error && !nghttp2_submit_settings(self->session, 0, &wide, 1) &&
           !nghttp2_session_set_local_window_size(self->session, 0, 0, 1 << 30);
}

static nghttp2_nv field(const char *name, const char *value) {
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), 0};
}

static int send_requests(connection *self, int socket) {
    const http_load *load = self->load;
    const nghttp2_nv head[] = {field(":method", "GET"),
                               field(":scheme", load->secure ? "https" : "http"),
                               field(":authority", "localhost"), field(":path", load_path(load))};
    if (!self->session && !open_session(self))
        return -ENOMEM;
    for (; self->unanswered < load->streams; self->unanswered++) {
        reply *expected = &self->replies[self->unanswered];
        *expected = (reply){0};
        if (nghttp2_submit_request(self->session, NULL, head, 4, NULL, expected) < 0)
            return -EPROTO;
    }
    uint8_t output[64 * STREAM_LIMIT];
    size_t size = 0;
    const uint8_t *frame;
    for (ssize_t count; (count = nghttp2_session_mem_send(self->session, &frame));) {
        if (count < 0 || (size_t)count > sizeof output - size)
            return -EPROTO;
        memcpy(output + size, frame, (size_t)count);
        size += (size_t)count;
    }
    return transport_send(socket, output, size) ? 0 : -errno;
}

static int read_replies(connection *self, int socket) {
    static uint8_t input[LOAD_READ_SIZE];
    while (self->unanswered) {
        size_t size = transport_receive(socket, input, sizeof input);
        if (!size)
            return -errno;
        if (nghttp2_session_mem_recv(self->session, input, size) < 0 || self->is_wrong)
            return -EBADMSG;
    }
    return 0;
}

int http2_run_batch(const http_load *load, const batch_client *client) {
    static connection *connections;
    int count = client->settings->connections;
    if (load->streams > STREAM_LIMIT)
        return -EINVAL;
    if (!connections && !(connections = calloc((size_t)count, sizeof *connections)))
        return -ENOMEM;
    int error = 0;
    for (int i = 0; !error && i < count; i++) {
        connections[i].load = load;
        error = send_requests(&connections[i], client->sockets[i]);
    }
    for (int i = count - 1; !error && i >= 0; i--) /* so it sleeps until all are answered */
        error = read_replies(&connections[i], client->sockets[i]);
    return error ? error : count * load->streams;
}
