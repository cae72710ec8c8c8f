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
    const char *port;
    const char *target;
    pro_time idle;
    pro_time grace;
    bool bad_target;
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

/* Descriptors can run out despite the limit. Retry until another connection ends and frees some. */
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
    /* Reset both sockets, because a normal close would tell each peer that it had received
     * everything. */
    if (error) {
        pro_socket_reset(client);
        pro_socket_reset(server.handle);
    }
    pro_handle_release(server.handle);
    return error;
}

/* Disconnects and idle timeouts are routine, so they are not logged. */
static void report(const char *name, int error, void *arg) {
    (void)name;
    (void)arg;
    if (error != PRO_ECONNRESET && error != PRO_EPIPE && error != PRO_ENOTCONN &&
        error != PRO_ETIMEDOUT)
        fprintf(stderr, "dropped a connection: %s\n", pro_strerror(error));
}

/* Reports a mistyped target at start-up. Each connection looks the name up again. */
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

static pro_result serve(pro_loop *loop, pro_handle *listener, const char *address, void *arg) {
    settings *given = arg;
    given->bad_target = !check_target(loop, given);
    if (given->bad_target)
        return (pro_result){0}; /* check_target has printed the cause */
    printf("listening on %s (%s)\n", address, pro_loop_describe(loop).backend);
    fflush(stdout);
    pro_serve_options options = {.connection_limit = connection_limit(),
                                 .grace = given->grace ? given->grace : -1,
                                 .on_error = report};
    return pro_block_on(loop, pro_serve(listener, relay_client, given, &options));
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
            *(given->port ? &given->target : &given->port) = *words;
        }
    }
    pro_address address; /* only a port will do, so that swapped arguments are refused */
    return given->target && parse_port(given->port, &address);
}

int main(int argc, char **argv) {
    settings given = {.idle = 600 * PRO_SECOND, .grace = 5 * PRO_SECOND};
    if (argc < 1 || !parse_arguments(argv + 1, &given)) {
        fputs(usage, stderr);
        return 2;
    }
    pro_run_server_options options = {.socket.no_delay = true,
                                      .stop_signals = PRO_SIGINT | PRO_SIGTERM};
    pro_reason why;
    int error = pro_run_server(given.port, serve, &given, &options, &why);
    if (error)
        fprintf(stderr, "%s\n", why.text);
    return error || given.bad_target;
}
