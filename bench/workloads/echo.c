/* TCP echo ping-pong against a server on a core of its own. */
#include "echo/client.h"
#include "echo/servers.h"
#include "harness/server.h"
#include "workloads/workloads.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    RATE,
    CPU,
    BUSY,
    CLIENT_IDLE,
    SYSTEM_CALLS,
    ALLOCATIONS
};

static const metric metrics[] = {
    [RATE] = {"requests/s", .paired = true},
    [CPU] = {"CPU us/req", .decimals = 2, .paired = true},
    [BUSY] = {"busy %", .warn_below = 90,
              .warning = "the server was not kept busy; compare its CPU per request"},
    [CLIENT_IDLE] = {"client idle %", .warn_below = 5,
                     .warning = "the client had no time to spare, so it may have capped the rate"},
    [SYSTEM_CALLS] = {"syscalls/req", .decimals = 3,
                      .if_missing = "counting system calls needs root, and tracefs mounted on "
                                    "/sys/kernel/tracing"},
    [ALLOCATIONS] = {"allocs/req", .decimals = 5, .if_missing = HEAP_PROBE_NEEDS},
    {0},
};

static const target targets[] = {
    {"handlers-uring", RATE, AT_LEAST, 0.97, {"liburing-multishot", "liburing-oneshot"}},
    {"handlers-uring", RATE, AT_LEAST, 1.30, {"libuv"}},
    {"handlers-uring", SYSTEM_CALLS, AT_MOST, 0.05, {0}},
    {"handlers-uring", ALLOCATIONS, AT_MOST, 0, {0}},
    {"handlers-epoll", RATE, AT_LEAST, 0.95, {"epoll"}},
    {"futures-uring", RATE, AT_LEAST, 0.97, {"handlers-uring"}},
    {"fibers-uring", RATE, AT_LEAST, 0.97, {"handlers-uring"}},
    {0},
};

typedef struct match {
    server server;
    echo_client *client;
} match;

static void describe(const settings *options) {
    printf("%d connections, %d bytes a message, client on %s; the targets are for 256 and 64\n",
           options->connections, options->message_size, echo_client_driver(options));
}

static outcome open_match(entrant *self, int probes) {
    match *state = self->state;
    outcome started = server_start(&state->server, self, probes);
    if (started != OUTCOME_OK)
        return started;
    state->client = echo_client_open(self, state->server.port);
    return state->client ? OUTCOME_OK : OUTCOME_FAILED;
}

static void close_match(match *state) {
    server_stop(&state->server);
    echo_client_close(state->client);
    state->client = NULL;
}

static outcome start(entrant *self) {
    self->state = calloc(1, sizeof(match));
    return self->state ? open_match(self, PROBE_NONE)
                       : explain(self, OUTCOME_FAILED, "out of memory");
}

/* The figures that need a probe come out as NaN from a server without it. */
static outcome run_round(entrant *self, double *figures) {
    match *state = self->state;
    server_usage before = server_measure(&state->server);
    echo_totals load;
    if (!echo_client_run(state->client, self->settings->round_ns, &load))
        return OUTCOME_FAILED;
    server_usage after = server_measure(&state->server);

    double cpu_ns = after.cpu_ns - before.cpu_ns;
    figures[RATE] = load.requests / load.elapsed_ns * 1e9;
    figures[CPU] = cpu_ns / load.requests / 1e3;
    figures[BUSY] = cpu_ns / load.elapsed_ns * 100;
    figures[CLIENT_IDLE] = load.idle_ns / load.elapsed_ns * 100;
    figures[SYSTEM_CALLS] = (after.system_calls - before.system_calls) / load.requests;
    figures[ALLOCATIONS] = (after.allocations - before.allocations) / load.requests;
    return OUTCOME_OK;
}

/* Replaces the timed server with a probed one, warms it for a round and counts over the next. */
static outcome inspect(entrant *self, double *figures) {
    double probed[MAX_METRICS] = {0};
    close_match(self->state);
    outcome result = open_match(self, PROBE_HEAP | PROBE_SYSTEM_CALLS);
    for (int round = 0; round < 2 && result == OUTCOME_OK; round++)
        result = run_round(self, probed);
    figures[SYSTEM_CALLS] = probed[SYSTEM_CALLS];
    figures[ALLOCATIONS] = probed[ALLOCATIONS];
    return result;
}

static void stop(entrant *self) {
    if (self->state)
        close_match(self->state);
    free(self->state);
}

const workload echo_workload = {
    .name = "echo",
    .summary = "TCP ping-pong on loopback, with one server core",
    .contestants = echo_servers,
    .metrics = metrics,
    .targets = targets,
    .baseline = "libuv",
    .describe = describe,
    .start = start,
    .round = run_round,
    .inspect = inspect,
    .stop = stop,
};
