/* Echo on bare liburing: one multishot receive for each connection, from a shared buffer ring. */
#include "ring_server.h"

#include <stdbool.h>
#include <stdlib.h>

enum {
    NO_BUFFER = -1
};

/* Two sends in flight could swap places, so replies queue; the first is being sent. */
struct connection {
    int slot;
    int first_reply, last_reply;
    bool receiving;
    connection *next_starved;
};

static buffer_ring buffers;
static struct { int size, next; } replies[MAX_BUFFERS];
static unsigned buffers_held;
static connection *starved; /* their receives ended for want of a buffer */

static void send_first_reply(connection *client) {
    int id = client->first_reply;
    send_all(client, client->slot, buffer_ring_at(&buffers, (unsigned)id),
             (size_t)replies[id].size);
}

static void close_if_done(connection *client) {
    if (client->receiving || client->first_reply != NO_BUFFER)
        return;
    close_slot(client->slot);
    free(client);
}

static void queue_reply(connection *client, int id, int size) {
    buffers_held++;
    replies[id].size = size;
    replies[id].next = NO_BUFFER;
    if (client->first_reply == NO_BUFFER) {
        client->first_reply = id;
        send_first_reply(client);
    } else {
        replies[client->last_reply].next = id;
    }
    client->last_reply = id;
}

static void on_accepted(int slot) {
    connection *client = peer_allocate(sizeof *client);
    *client = (connection){.slot = slot, .first_reply = NO_BUFFER, .receiving = true};
    ring_receive_each(&ring, slot, tag(client, RECEIVED));
}

static void on_received(connection *client, const struct io_uring_cqe *cqe) {
    if (cqe->res > 0) {
        queue_reply(client, (int)(cqe->flags >> IORING_CQE_BUFFER_SHIFT), cqe->res);
        if (!(cqe->flags & IORING_CQE_F_MORE))
            ring_receive_each(&ring, client->slot, cqe->user_data);
    } else if (cqe->res == -ENOBUFS) {
        client->next_starved = starved;
        starved = client;
    } else {
        client->receiving = false;
        close_if_done(client);
    }
}

/* A send fails only on a broken connection, which ends the receive too. */
static void on_sent(connection *client, int result) {
    (void)result;
    int id = client->first_reply;
    client->first_reply = replies[id].next;
    buffer_ring_return(&buffers, (unsigned)id);
    buffers_held--;
    if (client->first_reply != NO_BUFFER)
        send_first_reply(client);
    else
        close_if_done(client);
}

static void on_turn_end(void) {
    for (; starved && buffers_held < buffers.count; starved = starved->next_starved)
        ring_receive_each(&ring, starved->slot, tag(starved, RECEIVED));
}

int main(void) {
    peer_check(ring_open(&ring), "cannot set up io_uring");
    peer_check(buffer_ring_open(&buffers, &ring, peer_connections(), peer_message_size()),
               "cannot register buffers");
    serve();
}
