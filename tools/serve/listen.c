#include "listen.h"

#include "socket_file.h"

#include <err.h>
#include <stdio.h>

#define FIRST_RETRY_DELAY (8 * PRO_MILLISECOND)
#define LAST_RETRY_DELAY (512 * PRO_MILLISECOND)

static void print_address(const listen_setup *self, const pro_address *address) {
    const serve_options *options = self->options;
    const char *backend = pro_loop_describe(self->loop).backend;
    char name[PRO_ADDRESS_TEXT_SIZE];
    pro_address_format(address, name);
    if (pro_address_family(address) == PRO_FAMILY_UNIX)
        printf("serving %s at %s (%s)\n", options->folder, name, backend);
    else
        printf("serving %s at %s://%s/ (%s)\n", options->folder,
               options->certificate_file ? "https" : "http", name, backend);
}

static int bind_address(listen_setup *self) {
    return pro_http_listen(self->group, &self->options->address, self->server, NULL, &self->bound);
}

/* The kernel closes the listener of a killed server's io_uring some time after the process has
 * gone, so an address that is in use is tried again for a second. */
static int take_address(listen_setup *self) {
    const pro_address *wanted = &self->options->address;
    for (pro_time delay = FIRST_RETRY_DELAY;; delay *= 2) {
        pro_handle *lock;
        bool may_remove = socket_file_lock(self->loop, wanted, &lock);
        int error = bind_address(self);
        if (error == PRO_EADDRINUSE && may_remove && socket_file_remove_stale(self->loop, wanted))
            error = bind_address(self);
        pro_handle_release(lock);
        if (error != PRO_EADDRINUSE || !may_remove || delay > LAST_RETRY_DELAY)
            return error;
        pro_block_on(self->loop, pro_sleep(delay));
    }
}

static bool listen_on_address(listen_setup *self) {
    int error = take_address(self);
    char name[PRO_ADDRESS_TEXT_SIZE];
    if (!error) {
        print_address(self, &self->bound);
        return true;
    }
    self->bound = (pro_address){0};
    if (error == PRO_ECLOSED) /* it was told to stop meanwhile */
        return true;
    warnx("cannot listen on %s: %s (--listen chooses another address)",
          pro_address_format(&self->options->address, name), pro_strerror(error));
    return false;
}

static void on_connection(pro_handle *socket, size_t index, void *server) {
    (void)index;
    pro_http_attach(server, socket);
}

/* Returns NULL, or the cause of a failure. */
static const char *listen_on_socket(listen_setup *self, pro_handle *socket) {
    if (pro_handle_type_of(socket) != PRO_HANDLE_LISTENER)
        return "it is not a listening stream socket";
    pro_address address;
    int error = pro_socket_local_address(socket, &address);
    if (!error && pro_address_family(&address) != PRO_FAMILY_UNIX)
        error = pro_socket_set(socket, PRO_SOCKET_NO_DELAY, 1);
    if (!error)
        error = pro_group_listen_from(self->group, socket, on_connection, self->server, NULL);
    if (!error)
        print_address(self, &address);
    return error ? pro_strerror(error) : NULL;
}

/* `error` and `socket` are the outcome of the first pro_socket_inherit. */
static bool listen_on_inherited(listen_setup *self, int error, pro_handle *socket) {
    const char *cause = error == PRO_ETAKEN ? "the descriptor is not open" : NULL;
    while (!error && !cause) {
        cause = listen_on_socket(self, socket);
        pro_handle_release(socket);
        if (!cause)
            error = pro_socket_inherit(self->loop, NULL, &socket);
    }
    if (!cause && error != PRO_ETAKEN)
        cause = error == PRO_EINVAL ? "LISTEN_FDS or LISTEN_PID is malformed" : pro_strerror(error);
    if (cause)
        warnx("cannot serve on an inherited socket: %s", cause);
    else if (self->options->has_address)
        warnx("--listen is ignored, since LISTEN_FDS passes a socket");
    return !cause;
}

bool listen_start(listen_setup *self) {
    pro_loop_info info = pro_loop_describe(self->loop);
    if (info.fallback_cause)
        warnx("fell back to %s: %s (proactor-info says what to change)", info.backend,
              info.fallback_cause);
    pro_handle *socket = NULL;
    int error = pro_socket_inherit(self->loop, NULL, &socket);
    bool listens =
        error == PRO_ENOENT ? listen_on_address(self) : listen_on_inherited(self, error, socket);
    fflush(stdout);
    return listens;
}

void listen_clean_up(listen_setup *self) {
    pro_handle *lock;
    if (socket_file_lock(self->loop, &self->bound, &lock))
        socket_file_remove_stale(self->loop, &self->bound); /* the next server may have the name */
    pro_handle_release(lock);
}
