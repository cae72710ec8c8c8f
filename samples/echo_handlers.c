/* A TCP echo server written with completion handlers.
 *
 * Each connection has one op, which receives and sends in turn. That is the backpressure: nothing
 * more is read from a client until it has taken its last reply.
 */
#include "sample.h"

typedef struct connection {
    pro_op op;
    pro_handle *socket;
} connection;

static pro_handler on_sent;

static void hang_up(connection *client) {
    pro_handle_release(client->socket);
    free(client);
}

static void on_received(pro_op *op, pro_result result, void *arg) {
    connection *client = arg;
    pro_loop *loop = pro_handle_loop(client->socket);
    if (result.error) /* PRO_EOF included */
        hang_up(client);
    else
        pro_submit(loop, op, pro_send(client->socket, result.buffer), on_sent, client);
}

static void on_sent(pro_op *op, pro_result result, void *arg) {
    connection *client = arg;
    pro_loop *loop = pro_handle_loop(client->socket);
    if (result.error)
        hang_up(client);
    else
        pro_submit(loop, op, pro_recv(client->socket), on_received, client);
}

static void on_accepted(pro_op *op, pro_result result, void *arg) {
    (void)op;
    pro_loop *loop = arg;
    if (!result.more) {
        fprintf(stderr, "cannot accept: %s\n", pro_result_message(result));
        return;
    }
    connection *client = malloc(sizeof *client);
    if (!client) {
        pro_result_release(&result);
        return;
    }
    *client = (connection){.socket = result.handle};
    pro_submit(loop, &client->op, pro_recv(client->socket), on_received, client);
}

/* Returns only if listening fails. */
static void serve(pro_loop *loop, const pro_address *address) {
    pro_socket_options options = {.no_delay = true};
    pro_result listener = pro_block_on(loop, pro_listen_on(address, &options));
    if (listener.error) {
        fprintf(stderr, "cannot listen on port %d: %s\n", pro_address_port(address),
                pro_result_message(listener));
        return;
    }
    static pro_op accepting;
    pro_submit(loop, &accepting, pro_accept_each(listener.handle), on_accepted, loop);
    int error = announce(listener.handle);
    if (!error)
        error = pro_loop_run(loop);
    if (error)
        fprintf(stderr, "cannot serve: %s\n", pro_strerror(error));
    pro_handle_release(listener.handle);
}

int main(int argc, char **argv) {
    pro_address address;
    if (argc != 2 || !parse_port(argv[1], &address)) {
        fputs("usage: echo-handlers PORT\n", stderr);
        return 2;
    }
    pro_loop *loop;
    pro_reason why;
    if (pro_loop_create(&loop, NULL, &why)) {
        fprintf(stderr, "%s\n", why.text);
        return 1;
    }
    serve(loop, &address);
    pro_loop_destroy(loop);
    return 1;
}
