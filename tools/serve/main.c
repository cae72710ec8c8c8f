/* proactor-serve: an HTTP/1.1 file server on completion handlers. */
#include "connection.h"
#include "options.h"

#include <err.h>
#include <stdio.h>
#include <sys/resource.h>

/* A client takes a descriptor, and a file more, and the soft limit is often only 1,024. If it
 * cannot be raised, further clients wait their turn. */
static void raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static void on_accepted(pro_op *op, pro_result result, void *arg) {
    (void)op;
    server *shared = arg;
    if (result.more) {
        connection_start(shared, result.handle);
    } else {
        warnx("cannot accept: %s", pro_result_message(result));
        pro_loop_stop(shared->loop);
    }
}

static int announce(const pro_handle *listener, const char *folder) {
    pro_address address;
    int error = pro_socket_local_address(listener, &address);
    if (error)
        return error;
    pro_loop_info info = pro_loop_describe(pro_handle_loop(listener));
    if (info.fallback_cause)
        warnx("fell back to %s: %s (proactor-info says what to change)", info.backend,
              info.fallback_cause);
    char text[PRO_ADDRESS_TEXT_SIZE];
    pro_address_format(&address, text);
    if (pro_address_family(&address) == PRO_FAMILY_UNIX)
        printf("serving %s at %s (%s)\n", folder, text, info.backend);
    else
        printf("serving %s at http://%s/ (%s)\n", folder, text, info.backend);
    fflush(stdout);
    return 0;
}

/* Returns only after a failure, which it has reported. */
static void serve(server *shared, const serve_options *options) {
    pro_result root = pro_block_on(shared->loop, pro_open(options->folder, PRO_OPEN_DIRECTORY, 0));
    if (root.error) {
        warnx("cannot serve '%s': %s", options->folder, pro_result_message(root));
        return;
    }
    shared->root = root.handle;

    pro_socket_options tuning = {.no_delay = true};
    pro_result listener = pro_block_on(shared->loop, pro_listen_on(&options->address, &tuning));
    if (listener.error) {
        char text[PRO_ADDRESS_TEXT_SIZE];
        warnx("cannot listen on %s: %s (--listen chooses another address)",
              pro_address_format(&options->address, text), pro_result_message(listener));
        return;
    }
    pro_submit(shared->loop, &shared->accepting, pro_accept_each(listener.handle), on_accepted,
               shared);
    int error = announce(listener.handle, options->folder);
    if (!error)
        error = pro_loop_run(shared->loop);
    if (error)
        warnx("cannot serve: %s", pro_strerror(error));
    pro_handle_release(listener.handle);
}

int main(int argc, char **argv) {
    serve_options options = options_parse(argc, argv);
    raise_descriptor_limit();

    server shared = {.timeout = options.timeout};
    pro_loop_options tuning = {.buffer_size = 4096}; /* only requests are received */
    pro_reason why;
    if (pro_loop_create(&shared.loop, &tuning, &why))
        errx(1, "%s", why.text);
    serve(&shared, &options);
    pro_loop_destroy(shared.loop);
    pro_handle_release(shared.root);
    return 1;
}
