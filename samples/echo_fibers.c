/* A TCP echo server with a fiber for each connection. */
#include "sample.h"

static int echo(pro_handle *socket, void *arg) {
    (void)arg;
    for (;;) {
        pro_result result = pro_await(pro_recv(socket)); /* lends a buffer from the pool */
        if (!result.error)
            result = pro_await(pro_send(socket, result.buffer)); /* and this returns it */
        if (result.error)
            return result.error; /* PRO_EOF included */
    }
}

int main(int argc, char **argv) {
    pro_address address;
    if (argc != 2 || !parse_port(argv[1], &address)) {
        fputs("usage: echo-fibers PORT\n", stderr);
        return 2;
    }
    pro_loop *loop;
    pro_reason why;
    if (pro_loop_create(&loop, NULL, &why)) {
        fprintf(stderr, "%s\n", why.text);
        return 1;
    }
    pro_socket_options options = {.no_delay = true};
    pro_result listener = pro_block_on(loop, pro_listen_on(&address, &options));
    if (listener.error) {
        fprintf(stderr, "cannot listen on port %d: %s\n", pro_address_port(&address),
                pro_result_message(listener));
    } else {
        int error = announce(listener.handle);
        if (!error)
            error = pro_block_on(loop, pro_serve(listener.handle, echo, NULL, NULL)).error;
        fprintf(stderr, "cannot serve: %s\n", pro_strerror(error));
        pro_handle_release(listener.handle);
    }
    pro_loop_destroy(loop);
    return 1;
}
