/* A TCP proxy. pro_relay does the half-close and the backpressure; this adds limits and a stop. */
#include "sample.h"

#include <string.h>
#ifndef _WIN32
#include <sys/resource.h>
#endif

#define CONNECT_TIMEOUT (10 * PRO_SECOND)
#define SECONDS_MAX 1e6
#define SPARE_DESCRIPTORS 16 /* for the loop, the listener and looking up names */

static const char usage[] =
    "usage: proxy LISTEN_PORT HOST:PORT [--idle SECONDS] [--grace SECONDS]\n"
    "  --idle   resets a connection that is silent both ways for this long (600; 0 never does)\n"
    "  --grace  how long connections may go on after SIGINT or SIGTERM (5)\n";

typedef struct settings {
    pro_address address;
    const char *target;
    pro_time idle;
    pro_time grace;
} settings;

/* A connection takes two descriptors. Clients past this many wait in the listener's backlog. */
static size_t connection_limit(void) {
#ifndef _WIN32
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur != RLIM_INFINITY)
        return files.rlim_cur >= SPARE_DESCRIPTORS + 2 ? (files.rlim_cur - SPARE_DESCRIPTORS) / 2
                                                       : 1;
#endif
    return 0;
}

/* Descriptors can run out all the same, and are back when another connection ends. */
static pro_result connect_to_target(const char *target) {
    pro_connect_options options = {.socket.no_delay = true};
    for (;;) {
        pro_result server =
            pro_await(pro_timeout(pro_connect_host(target, &options), CONNECT_TIMEOUT));
        if (server.error != PRO_EMFILE || pro_await(pro_sleep(20 * PRO_MILLISECOND)).error)
            return server;
    }
}

static int relay_client(pro_handle *client, void *arg) {
    const settings *given = arg;
    pro_result server = connect_to_target(given->target);
    if (server.error) {
        if (!pro_fiber_cancelled())
            fprintf(stderr, "cannot connect to %s: %s\n", given->target,
                    pro_result_message(server));
        pro_socket_reset(client);
        return 0;
    }
    int error = pro_handle_set_idle_timeout(client, given->idle);
    if (!error)
        error = pro_await(pro_relay(client, server.handle, NULL)).error;
    /* A plain close would tell each side that it has had the whole stream. */
    if (error) {
        pro_socket_reset(client);
        pro_socket_reset(server.handle);
    }
    pro_handle_release(server.handle);
    return error;
}

/* Peers go away and fall silent all the time. */
static void report(const char *name, int error, void *arg) {
    (void)name;
    (void)arg;
    if (error != PRO_ECONNRESET && error != PRO_EPIPE && error != PRO_ENOTCONN &&
        error != PRO_ETIMEDOUT)
        fprintf(stderr, "dropped a connection: %s\n", pro_strerror(error));
}

/* The subscription ends here, so a second signal ends the process at once. */
static void on_signal(pro_op *op, pro_result result, void *listener) {
    (void)op;
    if (result.error == PRO_ECANCELED)
        return;
    if (result.error)
        fprintf(stderr, "cannot wait for signals: %s\n", pro_result_message(result));
    else
        pro_handle_close(listener);
}

/* Each connection looks the name up again. This only catches a mistake while someone is watching.
 */
static bool check_target(pro_loop *loop, const settings *given) {
    pro_address found;
    pro_result result = pro_block_on(
        loop, pro_timeout(pro_resolve(given->target, PRO_FAMILY_NONE, &found, 1), CONNECT_TIMEOUT));
    if (result.error)
        fprintf(stderr, "cannot use '%s': %s\n", given->target, pro_result_message(result));
    else if (pro_address_family(&found) != PRO_FAMILY_UNIX && !pro_address_port(&found))
        fprintf(stderr, "'%s' needs a port (expected HOST:PORT)\n", given->target);
    else
        return true;
    return false;
}

static bool run(pro_loop *loop, settings *given) {
    pro_socket_options options = {.no_delay = true};
    pro_result listener = pro_block_on(loop, pro_listen_on(&given->address, &options));
    if (listener.error) {
        fprintf(stderr, "cannot listen on port %d: %s\n", pro_address_port(&given->address),
                pro_result_message(listener));
        return false;
    }
    static pro_op waiting; /* in flight until the loop is destroyed, if no signal comes */
    pro_submit(loop, &waiting, pro_signal(PRO_SIGINT | PRO_SIGTERM), on_signal, listener.handle);
    pro_serve_options serving = {.connection_limit = connection_limit(),
                                 .grace = given->grace ? given->grace : -1,
                                 .on_error = report};
    int error = announce(listener.handle);
    if (!error)
        error = pro_block_on(loop, pro_serve(listener.handle, relay_client, given, &serving)).error;
    if (error)
        fprintf(stderr, "cannot serve: %s\n", pro_strerror(error));
    pro_cancel(&waiting);
    pro_handle_release(listener.handle);
    return !error;
}

static bool parse_seconds(const char *text, pro_time *duration) {
    char *end;
    double seconds = strtod(text, &end);
    bool valid = end != text && !*end && seconds >= 0 && seconds <= SECONDS_MAX;
    if (valid)
        *duration = (pro_time)(seconds * (double)PRO_SECOND);
    else
        fprintf(stderr, "'%s' is not a number of seconds from 0 to %.0f\n", text, SECONDS_MAX);
    return valid;
}

static bool parse_arguments(char **words, settings *given) {
    const char *port = NULL;
    for (; *words; words++) {
        pro_time *duration = strcmp(*words, "--idle") == 0    ? &given->idle
                             : strcmp(*words, "--grace") == 0 ? &given->grace
                                                              : NULL;
        if (duration) {
            if (!*++words || !parse_seconds(*words, duration))
                return false;
        } else if (**words == '-' || given->target) {
            return false;
        } else {
            *(port ? &given->target : &port) = *words;
        }
    }
    return port && given->target && parse_port(port, &given->address);
}

int main(int argc, char **argv) {
    settings given = {.idle = 600 * PRO_SECOND, .grace = 5 * PRO_SECOND};
    if (argc < 1 || !parse_arguments(argv + 1, &given)) {
        fputs(usage, stderr);
        return 2;
    }
    pro_loop *loop;
    pro_reason why;
    if (pro_loop_create(&loop, NULL, &why)) {
        fprintf(stderr, "%s\n", why.text);
        return 1;
    }
    bool succeeded = check_target(loop, &given) && run(loop, &given);
    pro_loop_destroy(loop);
    return succeeded ? 0 : 1;
}
