/* A TCP echo server with a fiber for each connection. */
#include <proactor/proactor.h>

#include <stdio.h>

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

static pro_result serve(pro_loop *loop, pro_handle *listener, const char *address, void *arg) {
    printf("listening on %s (%s)\n", address, pro_loop_describe(loop).backend);
    fflush(stdout);
    return pro_block_on(loop, pro_serve(listener, echo, arg, NULL));
}

int main(int argc, char **argv) {
    pro_run_server_options options = {.socket.no_delay = true};
    pro_reason why;
    int error = pro_run_server(argc == 2 ? argv[1] : NULL, serve, NULL, &options, &why);
    if (error)
        fprintf(stderr, "%s\n", why.text);
    if (error == PRO_EADDRESS)
        fputs("usage: echo-fibers PORT\n", stderr);
    return error == PRO_EADDRESS ? 2 : error != 0;
}
