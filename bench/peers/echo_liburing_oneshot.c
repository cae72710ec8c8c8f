/* Echo on bare liburing: each connection owns a buffer, and receives and sends in turn. */
#include "ring_server.h"

#include <stdlib.h>

struct connection {
    int slot;
    int sending;
    char buffer[];
};

static size_t buffer_size;

static void receive(connection *client) {
    struct io_uring_sqe *sqe = ring_next_sqe(&ring);
    io_uring_prep_recv(sqe, client->slot, client->buffer, buffer_size, 0);
    sqe->flags = IOSQE_FIXED_FILE;
    sqe->user_data = tag(client, RECEIVED);
}

static void hang_up(connection *client) {
    close_slot(client->slot);
    free(client);
}

static void on_accepted(int slot) {
    connection *client = peer_allocate(sizeof *client + buffer_size);
    client->slot = slot;
    receive(client);
}

static void on_received(connection *client, const struct io_uring_cqe *cqe) {
    client->sending = cqe->res;
    if (cqe->res > 0)
        send_all(client, client->slot, client->buffer, (size_t)cqe->res);
    else
        hang_up(client);
}

static void on_sent(connection *client, int result) {
    if (result == client->sending)
        receive(client);
    else
        hang_up(client);
}

static void on_turn_end(void) {
}

int main(void) {
    buffer_size = ring_buffer_size(peer_message_size());
    peer_check(ring_open(&ring), "cannot set up io_uring");
    serve();
}
