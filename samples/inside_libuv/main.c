/* An echo server on libproactor's fibers, inside a program whose main loop is libuv's.
 *
 * libuv owns the sleeping and the signals. Its callbacks reach into the inner loop: SIGUSR1 prints
 * what that is waiting for, and SIGINT or SIGTERM stops the server, which gives its clients a
 * moment to finish.
 */
#include "../sample.h"
#include "guest.h"

#include <signal.h>

static const int signal_numbers[] = {SIGINT, SIGTERM, SIGUSR1};

enum {
    SIGNAL_COUNT = sizeof signal_numbers / sizeof *signal_numbers
};

typedef struct server {
    guest guest;
    uv_signal_t signals[SIGNAL_COUNT];
    pro_handle *listener;
    pro_op serving;
    int error;
} server;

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

static void on_served(pro_op *op, pro_result result, void *arg) {
    (void)op;
    server *self = arg;
    self->error = result.error;
    guest_stop(&self->guest);
}

static void on_signal(uv_signal_t *signal, int number) {
    server *self = signal->data;
    if (number == SIGUSR1)
        pro_loop_dump(self->guest.loop, pro_text_to_file, stderr);
    else
        pro_handle_close(self->listener);
}

static const char *watch_signals(server *self, uv_loop_t *host) {
    for (int i = 0; i < SIGNAL_COUNT; i++) {
        uv_signal_t *signal = &self->signals[i];
        int error = uv_signal_init(host, signal);
        if (!error)
            error = uv_signal_start(signal, on_signal, signal_numbers[i]);
        if (error)
            return uv_strerror(error);
        signal->data = self;
        uv_unref((uv_handle_t *)signal);
    }
    return NULL;
}

/* Returns NULL, or an error message. */
static const char *serve(server *self, uv_loop_t *host, pro_loop *loop) {
    const char *failure = watch_signals(self, host);
    if (!failure)
        failure = guest_start(&self->guest, host, loop);
    if (failure)
        return failure;
    pro_serve_options options = {.grace = 200 * PRO_MILLISECOND};
    pro_submit(loop, &self->serving, pro_serve(self->listener, echo, NULL, &options), on_served,
               self);
    int error = print_address(self->listener);
    if (!error) {
        uv_run(host, UV_RUN_DEFAULT);
        error = self->guest.error ? self->guest.error : self->error;
    }
    guest_stop(&self->guest);
    return error ? pro_strerror(error) : NULL;
}

int main(int argc, char **argv) {
    pro_address address;
    if (argc != 2 || !parse_port(argv[1], &address)) {
        fputs("usage: inside-libuv PORT\n", stderr);
        return 2;
    }
    if (!reserve_standard_streams())
        return 1;
    uv_loop_t *host = uv_default_loop();
    pro_loop *loop;
    pro_reason why = {"cannot create libuv's loop"};
    if (!host || pro_loop_create(&loop, &(pro_loop_options){.embedded = true}, &why)) {
        fprintf(stderr, "%s\n", why.text);
        return 1;
    }
    /* Blocking calls work on an embedded loop too. */
    pro_socket_options options = {.no_delay = true};
    pro_result listener = pro_block_on(loop, pro_listen_on(&address, &options));
    static server self;
    self.listener = listener.handle;
    const char *failure = listener.error ? pro_result_message(listener) : serve(&self, host, loop);
    if (failure)
        fprintf(stderr, "cannot serve on port %d: %s\n", pro_address_port(&address), failure);
    pro_result_release(&listener);
    pro_loop_destroy(loop);
    return failure != NULL;
}
