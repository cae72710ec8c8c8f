/* A TCP echo server written with completion handlers.
 *
 * Each connection has one op, which receives and sends in turn. That is the backpressure: nothing
 * more is read from a client until it has taken its last reply.
 */
#include <proactor/proactor.h>

#include <stdio.h>
#include <stdlib.h>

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

static pro_op accept_op;
static pro_result last_accept; /* why accepting ended */

static void on_accepted(pro_op *op, pro_result result, void *arg) {
    (void)op;
    pro_loop *loop = arg;
    if (!result.more) {
        last_accept = result;
        pro_loop_stop(loop);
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

static pro_result serve(pro_loop *loop, pro_handle *listener, const char *address, void *arg) {
    (void)arg;
    printf("listening on %s (%s)\n", address, pro_loop_describe(loop).backend);
    fflush(stdout);
    pro_submit(loop, &accept_op, pro_accept_each(listener), on_accepted, loop);
    int error = pro_loop_run(loop);
    return error ? pro_result_of_error(error) : last_accept;
}

int main(int argc, char **argv) {
    pro_run_server_options options = {.socket.no_delay = true};
    pro_reason why;
    int error = pro_run_server(argc == 2 ? argv[1] : NULL, serve, NULL, &options, &why);
    if (error)
        fprintf(stderr, "%s\n", why.text);
    if (error == PRO_EADDRESS)
        fputs("usage: echo-handlers PORT\n", stderr);
    return error == PRO_EADDRESS ? 2 : error != 0;
}
