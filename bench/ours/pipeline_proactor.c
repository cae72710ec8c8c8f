/* Echo with one pro_write for each message, however many a read brings. */
#include "ours.h"
#include "peers/peer.h"

#include <sys/param.h>

enum {
    MAX_REPLIES = 64 /* to one read */
};

typedef struct connection {
    pro_handle *socket;
    pro_op reading;
    pro_op replies[MAX_REPLIES];
    char buffer[];
} connection;

static pro_loop *loop;
static size_t message_size;

static pro_handler on_read;

/* Writes finish in order, so the last reply's handler speaks for them all. */
static void read_more(pro_op *op, pro_result result, void *arg) {
    (void)op;
    connection *client = arg;
    if (result.error) {
        pro_handle_release(client->socket);
        free(client);
        return;
    }
    pro_submit(loop, &client->reading,
               pro_read(client->socket, client->buffer, MAX_REPLIES * message_size), on_read,
               client);
}

static void on_read(pro_op *op, pro_result result, void *arg) {
    connection *client = arg;
    if (result.error) {
        read_more(op, result, client);
        return;
    }
    pro_op *reply = client->replies;
    for (size_t done = 0; done < result.bytes; done += message_size) {
        size_t left = result.bytes - done;
        pro_submit(loop, reply++,
                   pro_write(client->socket, client->buffer + done, MIN(left, message_size)),
                   left <= message_size ? read_more : NULL, client);
    }
}

static void on_accepted(pro_op *op, pro_result result, void *arg) {
    (void)arg;
    ours_check(result.error, "cannot accept");
    connection *client = peer_allocate(sizeof *client + MAX_REPLIES * message_size);
    *client = (connection){.socket = result.handle};
    read_more(op, result, client);
}

int main(void) {
    static pro_op accepting;
    message_size = (size_t)peer_message_size();
    loop = ours_create_loop(NULL);
    pro_submit(loop, &accepting, pro_accept_each(ours_listen(loop, false)), on_accepted, NULL);
    ours_check(pro_loop_run(loop), "cannot serve");
}
