/* A TCP echo server written with futures.
 *
 * Each connection is one chain: receive, then send, then the same again. A step that returns the
 * next round makes a loop in constant memory, and any error, PRO_EOF included, skips to the end.
 */
#include "sample.h"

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

static pro_then_fn greet;

static pro_future *accept_next(pro_handle *listener) {
    return pro_then(pro_async(pro_handle_loop(listener), pro_accept(listener)), greet, listener);
}

static pro_future *greet(pro_result accepted, void *listener) {
    /* Nobody waits for the connection's chain. Dropping a future does not cancel it. */
    pro_future_release(pro_finally(receive(accepted, accepted.handle), hang_up, accepted.handle));
    return accept_next(listener);
}

static pro_future *serve(pro_result listening, void *arg) {
    (void)arg;
    pro_handle *listener = listening.handle;
    int error = announce(listener);
    pro_future *serving =
        error ? pro_future_ready(pro_handle_loop(listener), pro_result_of_error(error))
              : accept_next(listener);
    return pro_finally(serving, hang_up, listener);
}

int main(int argc, char **argv) {
    pro_address address;
    if (argc != 2 || !parse_port(argv[1], &address)) {
        fputs("usage: echo-futures PORT\n", stderr);
        return 2;
    }
    pro_loop *loop;
    pro_reason why;
    if (pro_loop_create(&loop, NULL, &why)) {
        fprintf(stderr, "%s\n", why.text);
        return 1;
    }
    pro_socket_options options = {.no_delay = true};
    pro_future *server = pro_then(pro_async(loop, pro_listen_on(&address, &options)), serve, NULL);
    pro_result failure = pro_block_on(loop, pro_future_consume(server));
    fprintf(stderr, "cannot serve on port %d: %s\n", pro_address_port(&address),
            pro_result_message(failure));
    pro_loop_destroy(loop);
    return 1;
}
