/* An echo server that restarts without refusing a client. Start it again with the same arguments:
 * the new process fetches the listeners over a Unix socket, and the old one finishes its
 * connections and exits. Whoever can connect to that socket can take over, so keep it private. */
#include "sample.h"

#define PATIENCE (5 * PRO_SECOND)

enum {
    CLIENTS,    /* the TCP listener */
    SUCCESSORS, /* the Unix one */
    LISTENERS
};

typedef struct server {
    const char *path;
    pro_address addresses[LISTENERS];
    pro_handle *listeners[LISTENERS];
} server;

static int echo(pro_handle *socket, void *arg) {
    (void)arg;
    pro_result result;
    while (!(result = pro_await(pro_recv(socket))).error &&
           !(result = pro_await(pro_send(socket, result.buffer))).error)
        continue;
    return result.error;
}

static int take_over(server *self, pro_handle *predecessor) {
    char byte;
    pro_request receive = pro_recv_handles(predecessor, &byte, 1, LISTENERS);
    pro_result result = pro_await(pro_timeout(receive, PATIENCE));
    if (result.error)
        return result.error;
    const pro_handle_list *list = result.pointer;
    for (size_t i = 0; i < list->count; i++)
        self->listeners[i] = pro_handle_retain(list->handles[i]);
    bool is_whole = list->count == LISTENERS;
    pro_result_release(&result);
    return is_whole ? pro_await(pro_write(predecessor, "y", 1)).error : PRO_EINVAL;
}

static int listen_anew(server *self) {
    for (int i = 0; i < LISTENERS; i++) {
        pro_result result = pro_await(pro_listen_on(&self->addresses[i], NULL));
        if (result.error)
            return result.error;
        self->listeners[i] = result.handle;
    }
    return 0;
}

static int get_listeners(server *self) {
    pro_result result =
        pro_await(pro_timeout(pro_connect_to(&self->addresses[SUCCESSORS], NULL), PATIENCE));
    if (result.error == PRO_ENOENT)
        return listen_anew(self);
    if (result.error == PRO_ECONNREFUSED)
        fprintf(stderr, "if a killed server has left %s behind, remove it\n", self->path);
    int error = result.error ? result.error : take_over(self, result.handle);
    pro_result_release(&result);
    return error;
}

/* Ends once a successor says that it has the listeners. One that fails before then does no harm. */
static pro_result await_successor(void *arg) {
    server *self = arg;
    for (;;) {
        pro_result successor = pro_await(pro_accept(self->listeners[SUCCESSORS]));
        if (successor.error)
            return successor;
        char answer;
        pro_request steps[] = {
            pro_send_handles(successor.handle, "L", 1, self->listeners, LISTENERS),
            pro_read(successor.handle, &answer, 1)};
        int error = pro_await(pro_timeout(pro_sequence(steps, NULL, 2), PATIENCE)).error;
        pro_result_release(&successor);
        if (!error)
            return pro_result_of_error(0);
        fprintf(stderr, "a successor failed: %s\n", pro_strerror(error));
    }
}

/* Losing the race cancels pro_serve, which gives its connections 5 s to end. New clients wait in
 * the listener's backlog, which both processes share. */
static pro_result run(void *arg) {
    server *self = arg;
    int error = get_listeners(self);
    if (!error)
        error = print_address(self->listeners[CLIENTS]);
    if (!error) {
        pro_request both[] = {pro_serve(self->listeners[CLIENTS], echo, NULL, NULL),
                              pro_fiber_run(await_successor, self, NULL)};
        error = pro_await(pro_race(both, NULL, 2)).error;
    }
    for (int i = 0; i < LISTENERS; i++)
        pro_handle_release(self->listeners[i]);
    return pro_result_of_error(error);
}

static bool parse_path(const char *path, pro_address *address) {
    char text[PRO_ADDRESS_TEXT_SIZE];
    int size = snprintf(text, sizeof text, "unix:%s", path);
    if (size < (int)sizeof text && !pro_address_parse(address, text))
        return true;
    fprintf(stderr, "'%s' is empty, or too long for a Unix socket\n", path);
    return false;
}

int main(int argc, char **argv) {
    server self = {0};
    if (argc != 3 || !parse_port(argv[1], &self.addresses[CLIENTS]) ||
        !parse_path(argv[2], &self.addresses[SUCCESSORS])) {
        fputs("usage: hand-over PORT SOCKET_PATH\n", stderr);
        return 2;
    }
    self.path = argv[2];
    pro_loop *loop;
    pro_reason why;
    if (pro_loop_create(&loop, NULL, &why)) {
        fprintf(stderr, "%s\n", why.text);
        return 1;
    }
    pro_result result = pro_block_on(loop, pro_fiber_run(run, &self, NULL));
    if (result.error)
        fprintf(stderr, "cannot serve: %s\n", pro_result_message(result));
    pro_loop_destroy(loop);
    return result.error ? 1 : 0;
}
