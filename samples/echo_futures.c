/* A TCP echo server written with futures.
 *
 * Each connection is one chain: receive, then send, then the same again. A step that returns the
 * next round makes a loop in constant memory, and any error, PRO_EOF included, skips to the end.
 */
#include <proactor/proactor.h>

#include <stdio.h>

static pro_then_fn receive;

static pro_future *send_back(pro_result received, void *socket) {
    pro_future *sent = pro_async(pro_handle_loop(socket), pro_send(socket, received.buffer));
    return pro_then(sent, receive, socket);
}

static pro_future *receive(pro_result previous, void *socket) {
    (void)previous;
    return pro_then(pro_async(pro_handle_loop(socket), pro_recv(socket)), send_back, socket);
}

static void hang_up(void *socket) {
    pro_handle_release(socket);
}

static pro_then_fn start_client;

static pro_future *accept_next(pro_handle *listener) {
    return pro_then(pro_async(pro_handle_loop(listener), pro_accept(listener)), start_client,
                    listener);
}

static pro_future *start_client(pro_result accepted, void *listener) {
    /* Nobody waits for the connection's chain. Dropping a future does not cancel it. */
    pro_future_release(pro_finally(receive(accepted, accepted.handle), hang_up, accepted.handle));
    return accept_next(listener);
}

static pro_result serve(pro_loop *loop, pro_handle *listener, const char *address, void *arg) {
    (void)arg;
    printf("listening on %s (%s)\n", address, pro_loop_describe(loop).backend);
    fflush(stdout);
    return pro_block_on(loop, pro_future_consume(accept_next(listener)));
}

int main(int argc, char **argv) {
    pro_run_server_options options = {.socket.no_delay = true};
    pro_reason why;
    int error = pro_run_server(argc == 2 ? argv[1] : NULL, serve, NULL, &options, &why);
    if (error)
        fprintf(stderr, "%s\n", why.text);
    if (error == PRO_EADDRESS)
        fputs("usage: echo-futures PORT\n", stderr);
    return error == PRO_EADDRESS ? 2 : error != 0;
}
