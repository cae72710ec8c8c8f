/* A TCP echo server on every core. SIGINT or SIGTERM gives its clients a second to finish. */
#include "sample.h"

#include <string.h>

static int echo(pro_handle *socket, void *arg) {
    (void)arg;
    for (;;) {
        pro_result result = pro_await(pro_recv(socket));
        if (!result.error)
            result = pro_await(pro_send(socket, result.buffer));
        if (result.error)
            return result.error;
    }
}

static void on_signal(pro_op *op, pro_result result, void *group) {
    (void)op;
    if (result.error && result.error != PRO_ECANCELED)
        fprintf(stderr, "cannot wait for signals: %s\n", pro_result_message(result));
    pro_group_drain(group, PRO_SECOND);
}

/* The main thread's own loop only waits: for a signal, and for the group to end. */
static int serve(pro_loop *loop, pro_group *group, pro_address address, pro_spread spread) {
    static pro_op signals;
    pro_submit(loop, &signals, pro_signal_each(PRO_SIGINT | PRO_SIGTERM), on_signal, group);

    pro_group_listen_options options = {.socket.no_delay = true, .spread = spread};
    int error = pro_group_serve(group, &address, echo, NULL, &options, &address);
    if (error)
        return error;
    char text[PRO_ADDRESS_TEXT_SIZE];
    printf("listening on %s (%s)\n", pro_address_format(&address, text),
           pro_loop_describe(loop).backend);
    fflush(stdout);

    error = pro_block_on(loop, pro_group_wait(group)).error;
    return error == PRO_ETIMEDOUT
               ? 0
               : error; /* a timeout only means that slow clients were disconnected */
}

static bool parse_loops(const char *text, size_t *loops) {
    char *end;
    *loops = strtoul(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end;
}

int main(int argc, char **argv) {
    pro_address address;
    pro_group_options options = {0};
    bool hand_off = argc == 4 && strcmp(argv[3], "hand-off") == 0;
    if (argc < 2 || argc > 3 + hand_off || !parse_port(argv[1], &address) ||
        (argc > 2 && !parse_loops(argv[2], &options.size))) {
        fputs("usage: echo-group PORT [LOOPS [hand-off]]\n", stderr);
        return 2;
    }
    pro_loop *loop;
    pro_group *group;
    pro_reason why;
    if (pro_loop_create(&loop, NULL, &why) || pro_group_create(&group, &options, &why)) {
        fprintf(stderr, "%s\n", why.text);
        pro_loop_destroy(loop);
        return 1;
    }
    int error = serve(loop, group, address, hand_off ? PRO_SPREAD_HAND_OFF : PRO_SPREAD_DEFAULT);
    if (error)
        fprintf(stderr, "cannot serve on port %s: %s\n", argv[1], pro_strerror(error));
    pro_loop_destroy(loop);
    pro_group_destroy(group);
    return error ? 1 : 0;
}
