/* The echo load through a proxy. On two cores the proxy has the server's to itself, and the echo
 * server behind it shares the client's. */
#include "echo/client.h"
#include "http/rig.h"
#include "lockstep/lockstep.h"
#include "workloads/workloads.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    EFFICIENCY,
    CPU,
    RATE,
    BUSY
};

/* A program on a backend, or nginx. */
typedef struct proxy_kind {
    const char *program;
    const char *backend;
    const char *nginx_directives;
} proxy_kind;

static const contestant proxies[] = {
    {"proxy-uring", &(const proxy_kind){.program = "proxy", .backend = "uring"}},
    {"proxy-epoll", &(const proxy_kind){.program = "proxy", .backend = "epoll"}},
    {"copying-uring", &(const proxy_kind){.program = "bench/relay_copying", .backend = "uring"}},
    {"nginx-stream", &(const proxy_kind){.nginx_directives = "proxy_half_close on;"}},
    {0},
};

static const metric metrics[] = {
    [EFFICIENCY] = {"requests/CPU s", .paired = true},
    [CPU] = {"CPU us/req", .decimals = 2},
    [RATE] = {"requests/s", .paired = true},
    [BUSY] = BUSY_METRIC,
    {0},
};

static const target targets[] = {
    {"proxy-uring", EFFICIENCY, AT_LEAST, 1.2, {"nginx-stream"}},
    {0},
};

typedef struct match {
    server origin;
    rig proxy;
    echo_client *client;
    remote_load lockstep_client;
} match;

static void describe(const settings *options) {
    printf("%d connections, %d bytes a message, client on %s; the target is for 256 and 64\n",
           options->connections, options->message_size, echo_client_driver(options));
}

static outcome start_echo_server(entrant *self, server *origin, const char *path) {
    settings beside_client = *self->settings;
    beside_client.server_cpu = beside_client.harness_cpu;
    contestant echo = {"origin", &(server_program){.path = path}};
    entrant stand_in = {.contestant = &echo, .settings = &beside_client};
    outcome result = server_start(origin, &stand_in, PROBE_NONE);
    return explain(self, result, "echo server: %s", stand_in.note);
}

/* The fastest that runs here, since it takes its time from the client. */
static outcome start_origin(entrant *self, server *origin) {
    outcome result = start_echo_server(self, origin, "bench/echo_liburing_multishot");
    if (result != OUTCOME_SKIPPED)
        return result;
    server_stop(origin);
    return start_echo_server(self, origin, "bench/echo_epoll");
}

static outcome start_proxy(match *state, const proxy_kind *kind) {
    char origin[32];
    snprintf(origin, sizeof origin, "127.0.0.1:%d", state->origin.port);
    if (kind->backend)
        return rig_start_program(&state->proxy, kind->backend,
                                 (const char *[]){kind->program, "0", origin, NULL});
    char config[256];
    snprintf(config, sizeof config, "stream { server { listen @LISTEN@; proxy_pass %s; %s } }\n",
             origin, kind->nginx_directives);
    return rig_start_nginx(&state->proxy, config);
}

static outcome start(entrant *self) {
    match *state = self->state = calloc(1, sizeof(match));
    if (!state)
        return explain(self, OUTCOME_FAILED, "out of memory");
    outcome result = start_origin(self, &state->origin);
    if (result == OUTCOME_OK)
        result = rig_open(&state->proxy, self);
    if (result == OUTCOME_OK)
        result = start_proxy(state, self->contestant->config);
    if (result != OUTCOME_OK)
        return result;
    if (self->workload->lockstep)
        return lockstep_start(&state->lockstep_client, self, &stream_batch, &state->proxy.server);
    state->client = echo_client_open(self, state->proxy.server.port);
    return state->client ? OUTCOME_OK : OUTCOME_FAILED;
}

static outcome run_round(entrant *self, double *figures) {
    match *state = self->state;
    if (self->workload->lockstep)
        return lockstep_round(&state->lockstep_client, self, figures);
    double before_ns = server_measure(&state->proxy.server).cpu_ns;
    echo_totals load;
    if (!echo_client_run(state->client, self->settings->round_ns, &load))
        return OUTCOME_FAILED;
    double cpu_ns = server_measure(&state->proxy.server).cpu_ns - before_ns;
    figures[EFFICIENCY] = load.requests / cpu_ns * 1e9;
    figures[CPU] = cpu_ns / load.requests / 1e3;
    figures[RATE] = load.requests / load.elapsed_ns * 1e9;
    figures[BUSY] = cpu_ns / load.elapsed_ns * 100;
    return OUTCOME_OK;
}

static void stop(entrant *self) {
    match *state = self->state;
    if (state) {
        echo_client_close(state->client);
        remote_load_stop(&state->lockstep_client);
        rig_close(&state->proxy);
        server_stop(&state->origin);
    }
    free(state);
}

static const workload variants[] = {
    {
        .name = "cpu-relay",
        .summary = "CPU per message of bulk data through a proxy",
        .contestants = proxies,
        .metrics = lockstep_metrics,
        .targets =
            (const target[]){{"proxy-uring", LOCKSTEP_EFFICIENCY, AT_LEAST, 1.2, {"copying-uring"}},
                             {0}},
        .baseline = "copying-uring",
        .ours = "proxy-*",
        .lockstep = true,
        .runs_programs = true,
        .seconds = 20,
        .connections = 4,
        .message_size = 65536,
        .describe = stream_describe,
        .start = start,
        .round = run_round,
        .stop = stop,
    },
    {0},
};

const workload proxy_workload = {
    .name = "proxy",
    .summary = "TCP ping-pong through a proxy, with one core for the proxy",
    .contestants = proxies,
    .metrics = metrics,
    .targets = targets,
    .baseline = "nginx-stream",
    .ours = "proxy-*",
    .runs_programs = true,
    .regulars = "proxy-*,nginx-stream",
    .variants = variants,
    .seconds = 20,
    .describe = describe,
    .start = start,
    .round = run_round,
    .stop = stop,
};
