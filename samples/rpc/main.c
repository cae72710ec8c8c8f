/* rpc: many calls at once over one connection. client.c and server.c are the two ends. */
#include "client.h"
#include "methods.h"

#include <stdio.h>
#include <string.h>

#define USAGE                                                                                      \
    "usage: rpc serve PORT\n"                                                                      \
    "       rpc call [--timeout MS] [--trace NUMBER] HOST:PORT 'METHOD [TEXT]'...\n"

enum {
    EXIT_USAGE = 2
};

static int print_help(void) {
    printf(USAGE
           "\n"
           "Makes up to %d calls at once, and prints each reply as it comes, after the\n"
           "number of its call. A call has 5000 ms unless --timeout says otherwise.\n"
           "\n"
           "  echo TEXT  replies with TEXT\n"
           "  about      replies with the trace id and the time left, as the server sees them\n"
           "  sleep MS   replies after that long\n"
           "  primes N   counts the primes up to N, in a pool of 2 threads and 8 places\n",
           RPC_CALLS_MAX);
    return 0;
}

static int fail(int status, const char *what, const char *why) {
    fprintf(stderr, "rpc: %s: %s\n", what, why);
    return status;
}

static int usage(void) {
    fputs(USAGE, stderr);
    return EXIT_USAGE;
}

static void log_dropped(const char *name, int error, void *server) {
    (void)name, (void)server;
    fail(0, "dropped a connection", rpc_strerror(error));
}

static pro_result serve_calls(pro_loop *loop, pro_handle *listener, const char *address,
                              void *primes_pool) {
    printf("listening on %s (%s)\n", address, pro_loop_describe(loop).backend);
    fflush(stdout);
    const rpc_method methods[] = {{"echo", method_echo, NULL},
                                  {"about", method_about, NULL},
                                  {"sleep", method_sleep, NULL},
                                  {"primes", method_primes, primes_pool},
                                  {0}};
    rpc_server server = {.methods = methods, .options.on_error = log_dropped};
    return pro_block_on(loop, rpc_serve(&server, listener));
}

static int serve(char **args) {
    if (!args[0] || args[1])
        return usage();
    pro_pool *primes_pool;
    pro_reason why;
    pro_pool_options limits = {
        .name = "primes", .threads = 2, .queue_limit = 8, .when_full = PRO_POOL_REFUSE};
    if (pro_pool_create(&primes_pool, &limits, &why))
        return fail(1, "cannot serve", why.text);
    pro_run_server_options options = {.socket = {.no_delay = true, .keep_alive_seconds = 60},
                                      .stop_signals = PRO_SIGINT | PRO_SIGTERM};
    int error = pro_run_server(args[0], serve_calls, primes_pool, &options, &why);
    pro_pool_release(primes_pool);
    if (error)
        fprintf(stderr, "rpc: %s\n", why.text);
    return error == PRO_EADDRESS ? usage() : error != 0;
}

typedef struct outcome {
    int number;
    bool succeeded;
} outcome;

/* Control characters are spelled out, so that a reply is one line and cannot drive a terminal. */
static void print_reply(pro_future *future, pro_result reply, void *arg) {
    (void)future;
    outcome *call = arg;
    if (reply.error) {
        fprintf(stderr, "rpc: call %d: %s\n", call->number, rpc_strerror(reply.error));
        return;
    }
    printf("%d: ", call->number);
    const unsigned char *text = reply.pointer;
    for (size_t i = 0; i < reply.bytes; i++)
        printf(text[i] < ' ' || text[i] == 0x7f ? "\\x%02x" : "%c", text[i]);
    putchar('\n');
    call->succeeded = !fflush(stdout) || fail(0, "standard output", "cannot write");
}

static bool make_calls(pro_loop *loop, rpc_client *client, rpc_request request, char **calls) {
    static outcome outcomes[RPC_CALLS_MAX];
    int count = 0;
    for (; calls[count]; count++) {
        char *body = calls[count] + strcspn(calls[count], " ");
        if (*body)
            *body++ = '\0';
        request.method = calls[count];
        request.body = body;
        request.body_size = strlen(body);
        outcomes[count].number = count + 1;
        pro_future *reply = rpc_call(client, &request);
        int error = pro_future_listen(reply, print_reply, &outcomes[count]);
        if (error)
            print_reply(reply, pro_result_of_error(error), &outcomes[count]);
        pro_future_release(reply);
    }
    int error = pro_loop_run(loop);
    if (error)
        fail(1, "cannot wait for the replies", pro_strerror(error));
    while (count && outcomes[count - 1].succeeded)
        count--;
    return !count;
}

static int call(pro_loop *loop, char **args) {
    uint64_t timeout_ms = 5000;
    uint64_t trace = 0;
    for (; args[0] && args[1] && args[0][0] == '-'; args += 2) {
        if (strcmp(args[0], "--timeout") == 0) {
            if (!parse_number(args[1], strlen(args[1]), RPC_TIMEOUT_MAX_MS, &timeout_ms) ||
                !timeout_ms)
                return fail(EXIT_USAGE, args[0], "expected 1 to 3600000 milliseconds");
        } else if (strcmp(args[0], "--trace") != 0) {
            return usage();
        } else if (!parse_number(args[1], strlen(args[1]), UINT64_MAX, &trace)) {
            return fail(EXIT_USAGE, args[0], "expected a decimal number of up to 64 bits");
        }
    }
    if (!args[0] || !args[1])
        return usage();
    for (int i = 1; args[i]; i++) {
        if (i > RPC_CALLS_MAX)
            return fail(EXIT_USAGE, "too many calls", "a connection carries 256 at once");
        if (args[i][0] == '-')
            return fail(EXIT_USAGE, args[i], "options go before HOST:PORT");
    }

    rpc_request request = {.timeout = (pro_time)timeout_ms * PRO_MILLISECOND, .trace = trace};
    pro_connect_options options = {.socket.no_delay = true};
    pro_result socket =
        pro_block_on(loop, pro_timeout(pro_connect_host(args[0], &options), request.timeout));
    if (socket.error)
        return fail(socket.error == PRO_EHOSTNAME ? EXIT_USAGE : 1, args[0],
                    pro_result_message(socket));
    rpc_client *client;
    int error = rpc_client_open(socket.handle, &client);
    pro_handle_release(socket.handle);
    if (error)
        return fail(1, args[0], pro_strerror(error));
    bool succeeded = make_calls(loop, client, request, args + 1);
    rpc_client_close(client);
    return succeeded ? 0 : 1;
}

int main(int argc, char **argv) {
    if (argc < 2)
        return usage();
    const char *first = argv[argc == 3 ? 2 : 1];
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0)
        return print_help();
    if (strcmp(argv[1], "serve") == 0)
        return serve(argv + 2);
    if (strcmp(argv[1], "call") != 0)
        return usage();
    pro_loop *loop;
    pro_reason why;
    if (pro_loop_create(&loop, NULL, &why))
        return fail(1, "cannot start", why.text);
    int status = call(loop, argv + 2);
    pro_loop_destroy(loop);
    return status;
}
