/* Echo with slow requests on libuv, whose way to do either job is its thread pool. */
#include "job.h"
#include "libuv_server.h"

#include <stdlib.h>

/* The client has one small request in flight, so replies always fit and never overtake. */
typedef struct connection {
    uv_tcp_t socket;
    uv_work_t work;
    bool working, closed;
    char message[JOB_MESSAGE_SIZE + 1]; /* after a read that fills the buffer, libuv reads again */
} connection;

static void lend_buffer(uv_handle_t *socket, size_t suggested, uv_buf_t *buffer) {
    (void)suggested;
    connection *client = socket->data;
    *buffer = uv_buf_init(client->message, sizeof client->message);
}

static void on_closed(uv_handle_t *socket) {
    connection *client = socket->data;
    client->closed = true;
    if (!client->working)
        free(client);
}

static void reply(connection *client, size_t size) {
    uv_try_write((uv_stream_t *)&client->socket, &(uv_buf_t){client->message, size}, 1);
}

static void do_job(uv_work_t *work) {
    connection *client = work->data;
    job_answer(client->message, JOB_MESSAGE_SIZE);
}

static void on_job_done(uv_work_t *work, int status) {
    connection *client = work->data;
    peer_check(status, "job");
    client->working = false;
    if (client->closed)
        free(client);
    else
        reply(client, JOB_MESSAGE_SIZE);
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer) {
    connection *client = socket->data;
    if (size < 0) {
        uv_close((uv_handle_t *)socket, on_closed);
    } else if (job_is_asked(buffer->base, (size_t)size)) {
        client->working = true;
        peer_check(uv_queue_work(socket->loop, &client->work, do_job, on_job_done), "queue");
    } else if (size > 0) {
        reply(client, (size_t)size);
    }
}

static void on_connection(uv_stream_t *listener, int status) {
    peer_check(status, "accept");
    connection *client = peer_allocate(sizeof *client);
    *client = (connection){.socket.data = client, .work.data = client};
    uv_stream_t *socket = (uv_stream_t *)&client->socket;
    peer_check(uv_tcp_init(listener->loop, &client->socket), "uv_tcp_init");
    peer_check(uv_accept(listener, socket), "uv_accept");
    peer_check(uv_read_start(socket, lend_buffer, on_read), "uv_read_start");
}

int main(void) {
    job_prepare();
    if (job_setup.kind == JOB_READ) /* as many reads at once as libproactor's default allows */
        setenv("UV_THREADPOOL_SIZE", "32", 0);
    return serve_on_libuv(on_connection);
}
