/* Echo on bare liburing: one multishot poll for each connection, and receives that never wait. It
 * reads nothing ahead, and a connection holds a buffer only from a receive to the end of its send.
 */
#define RING_SERVER_POLLS
#include "ring_server.h"

#include <poll.h>
#include <stdbool.h>
#include <stdlib.h>

typedef struct buffer {
    struct buffer *next_spare;
    char data[];
} buffer;

struct connection {
    int slot;
    int sending;
    buffer *held;  /* while a receive or a send is in flight */
    bool readable; /* there may be more than the last receive took */
    bool peer_closed;
    bool closing;
};

static size_t buffer_size;
static buffer *spares; /* a stack, so that the warmest is used next */

static void watch(connection *client) {
    struct io_uring_sqe *sqe = ring_next_sqe(&ring);
    io_uring_prep_poll_multishot(sqe, client->slot, POLLIN | POLLRDHUP);
    sqe->flags = IOSQE_FIXED_FILE;
    sqe->user_data = tag(client, POLLED);
}

static void receive(connection *client) {
    client->held = spares ? spares : peer_allocate(sizeof(buffer) + buffer_size);
    if (spares)
        spares = spares->next_spare;
    client->readable = client->peer_closed; /* no further event will announce the end */
    struct io_uring_sqe *sqe = ring_next_sqe(&ring);
    io_uring_prep_recv(sqe, client->slot, client->held->data, buffer_size, MSG_DONTWAIT);
    sqe->flags = IOSQE_FIXED_FILE;
    sqe->user_data = tag(client, RECEIVED);
}

/* The poll keeps the socket open, and its last completion frees the connection. */
static void hang_up(connection *client) {
    struct io_uring_sqe *sqe = ring_next_sqe(&ring);
    io_uring_prep_cancel64(sqe, tag(client, POLLED), 0);
    sqe->flags = IOSQE_CQE_SKIP_SUCCESS;
    sqe->user_data = IGNORED;
    client->closing = true;
}

static void end_exchange(connection *client, bool alive) {
    client->held->next_spare = spares;
    spares = client->held;
    client->held = NULL;
    if (!alive)
        hang_up(client);
    else if (client->readable)
        receive(client);
}

static void on_accepted(int slot) {
    connection *client = peer_allocate(sizeof *client);
    *client = (connection){.slot = slot};
    watch(client);
}

static void on_polled(connection *client, const struct io_uring_cqe *cqe) {
    bool ended = !(cqe->flags & IORING_CQE_F_MORE);
    if (client->closing) {
        if (ended) {
            close_slot(client->slot);
            free(client);
        }
        return;
    }
    peer_check(cqe->res, "poll");
    if (ended)
        watch(client);
    client->peer_closed |= (cqe->res & (POLLRDHUP | POLLHUP | POLLERR)) != 0;
    if (client->held)
        client->readable = true;
    else
        receive(client);
}

static void on_received(connection *client, const struct io_uring_cqe *cqe) {
    if (cqe->res <= 0) {
        end_exchange(client, cqe->res == -EAGAIN);
        return;
    }
    client->sending = cqe->res;
    client->readable |= (size_t)cqe->res == buffer_size;
    send_all(client, client->slot, client->held->data, (size_t)cqe->res);
}

static void on_sent(connection *client, int result) {
    end_exchange(client, result == client->sending);
}

static void on_turn_end(void) {
}

int main(void) {
    buffer_size = ring_buffer_size(peer_message_size());
    peer_check(ring_open(&ring), "cannot set up io_uring");
    serve();
}
