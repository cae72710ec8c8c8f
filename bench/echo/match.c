#include "match.h"

#include "harness/machine.h"
#include "harness/server.h"
#include "harness/statistics.h"
#include "remote.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SPARE_DESCRIPTORS = 100,
    MAX_MIB_IN_FLIGHT = 64,
    MAX_CHURN_CONNECTIONS = 128 /* the smallest default of net.core.somaxconn */
};

#define CLIENT_IDLE_METRIC(consequence)                                                            \
    {                                                                                              \
        "client idle %", .warn_below = 5,                                                          \
                         .warning = "the client had no time to spare, so " consequence             \
    }

const metric rate_metrics[] = {
    [RATE] = {"requests/s", .paired = true},
    [CPU] = {"CPU us/req", .decimals = 2},
    [BUSY] = BUSY_METRIC,
    [CLIENT_IDLE] = CLIENT_IDLE_METRIC("it may have been the bottleneck"),
    [SYSTEM_CALLS] = {"syscalls/req", .decimals = 3,
                      .if_missing = "counting system calls needs root, and tracefs mounted on "
                                    "/sys/kernel/tracing"},
    [ALLOCATIONS] = {"allocs/req", .decimals = 3, .if_missing = HEAP_PROBE_NEEDS},
    [RESIDENT] = {"RSS MiB", .decimals = 1},
    {0},
};

const metric latency_metrics[] = {
    [LATENCY_P50] = {"p50 us", .decimals = 1, .paired = true},
    [LATENCY_P99] = {"p99 us", .decimals = 1, .paired = true},
    [LATENCY_P999] = {"p99.9 us", .decimals = 1},
    [PACED_CPU] = {"CPU us/req", .decimals = 2},
    [PACED_RATE] = {.heading = "requests/s"},
    [PACED_CLIENT_IDLE] = CLIENT_IDLE_METRIC("much of the latency is its own"),
    {0},
};

typedef struct match {
    server server;
    server second; /* of a doubled one */
    remote_load client;
    int job_file; /* or -1 */
} match;

void match_describe(const settings *options) {
    printf("%d connection%s, %d bytes a message, ", options->connections,
           options->connections == 1 ? "" : "s", options->message_size);
    if (options->rate)
        printf("%d requests a second, ", options->rate);
    printf("client on %s\n", echo_client_driver(options));
}

static outcome check_limits(entrant *self) {
    const scenario *plan = self->workload->config;
    const server_program *program = self->contestant->config;
    int size = self->settings->message_size;
    int active = self->settings->connections;
    int connections = active + (plan->load == &sparse_load ? IDLE_CONNECTIONS : 0);
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);

    if (files.rlim_cur < (rlim_t)connections + SPARE_DESCRIPTORS)
        return explain(self, OUTCOME_SKIPPED, "needs a descriptor limit (ulimit -n) of %d",
                       connections + SPARE_DESCRIPTORS);
    if ((int64_t)active * size > (int64_t)MAX_MIB_IN_FLIGHT << 20)
        return explain(self, OUTCOME_SKIPPED, "connections times size is over %d MiB",
                       MAX_MIB_IN_FLIGHT);
    if (program->iterative && connections > 1 && !(plan->load && plan->load->one_at_a_time))
        return explain(self, OUTCOME_SKIPPED, "it serves one connection at a time");
    if (plan->job != JOB_NONE && size != JOB_MESSAGE_SIZE)
        return explain(self, OUTCOME_SKIPPED, "needs messages of %d bytes", JOB_MESSAGE_SIZE);
    if (plan->load == &datagram_load && (active > MAX_DATAGRAMS || size > MAX_DATAGRAM_SIZE))
        return explain(self, OUTCOME_SKIPPED, "needs at most %d datagrams of at most %d bytes",
                       MAX_DATAGRAMS, MAX_DATAGRAM_SIZE);
    if ((plan->load == &churn_load || plan->batch == &churn_batch) &&
        active > MAX_CHURN_CONNECTIONS)
        return explain(self, OUTCOME_SKIPPED, "needs at most %d connections",
                       MAX_CHURN_CONNECTIONS);
    if (plan->load == &paced_load && !client_may_spin(self->settings))
        return explain(self, OUTCOME_SKIPPED, "needs a CPU for the client alone");
    return OUTCOME_OK;
}

static outcome make_job_file(entrant *self, match *state) {
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/var/tmp";
    state->job_file = job_create_file(folder);
    return state->job_file >= 0
               ? OUTCOME_OK
               : explain(self, OUTCOME_SKIPPED, "no file for direct I/O in %s (TMPDIR): %s", folder,
                         strerror(errno));
}

/* It inherits the first one's counter of system calls, which so counts for both. */
static outcome start_second_server(entrant *self, match *state, int probes) {
    const settings *usual = self->settings;
    settings placement = *usual;
    placement.server_cpu = machine_second_cpu(usual);
    self->settings = &placement;
    outcome result = server_start(&state->second, self, probes & ~PROBE_SYSTEM_CALLS);
    self->settings = usual;
    return result;
}

static server_usage measure(const match *state) {
    server_usage usage = server_measure(&state->server);
    if (state->second.pid) {
        server_usage more = server_measure(&state->second);
        usage.cpu_ns += more.cpu_ns;
        usage.resident_bytes += more.resident_bytes;
        usage.allocations += more.allocations;
    }
    return usage;
}

/* The server and the client both learn of the scenario from the environment. */
static outcome open_match(entrant *self, int probes) {
    const scenario *plan = self->workload->config;
    match *state = self->state;
    char text[64];
    snprintf(text, sizeof text, "%d %d", plan->job, state->job_file);
    setenv("BENCH_JOB", text, 1);
    setenv("BENCH_WRITE_EACH_REPLY", plan->write_each_reply ? "1" : "0", 1);
    setenv("BENCH_DATAGRAMS", plan->load == &datagram_load ? "1" : "0", 1);
    outcome result = server_start(&state->server, self, probes);
    bool doubled = ((const server_program *)self->contestant->config)->doubled;
    if (result == OUTCOME_OK && doubled)
        result = start_second_server(self, state, probes);
    int ports[2] = {state->server.port, doubled ? state->second.port : state->server.port};
    if (result == OUTCOME_OK && plan->batch)
        result = lockstep_start(&state->client, self, plan->batch, &state->server);
    else if (result == OUTCOME_OK && !remote_load_start(&state->client, self, plan->load, ports))
        result = OUTCOME_FAILED;
    unsetenv("BENCH_JOB");
    unsetenv("BENCH_WRITE_EACH_REPLY");
    unsetenv("BENCH_DATAGRAMS");
    return result;
}

static void close_match(match *state) {
    remote_load_stop(&state->client);
    server_stop(&state->server);
    server_stop(&state->second);
}

outcome match_start(entrant *self) {
    const scenario *plan = self->workload->config;
    match *state = self->state = calloc(1, sizeof(match));
    if (!state)
        return explain(self, OUTCOME_FAILED, "out of memory");
    state->job_file = -1;
    outcome result = check_limits(self);
    if (result == OUTCOME_OK && plan->job == JOB_READ)
        result = make_job_file(self, state);
    return result == OUTCOME_OK ? open_match(self, PROBE_NONE) : result;
}

/* The figures that need a probe come out as NaN from a server without it. */
outcome match_round(entrant *self, double *figures) {
    match *state = self->state;
    if (self->workload->lockstep)
        return lockstep_round(&state->client, self, figures);
    server_usage before = measure(state);
    echo_totals load;
    if (!remote_load_run(&state->client, self, &load))
        return OUTCOME_FAILED;
    server_usage after = measure(state);

    bool paced = self->workload->metrics == latency_metrics;
    double cpu_ns = after.cpu_ns - before.cpu_ns;
    figures[paced ? PACED_RATE : RATE] = load.requests / load.elapsed_ns * 1e9;
    figures[paced ? PACED_CPU : CPU] = cpu_ns / load.requests / 1e3;
    figures[paced ? PACED_CLIENT_IDLE : CLIENT_IDLE] = load.idle_ns / load.elapsed_ns * 100;
    if (paced) {
        for (int point = 0; point < LATENCY_POINTS; point++)
            figures[point] = load.latency_ns[point] / 1e3;
        return OUTCOME_OK;
    }
    figures[BUSY] = cpu_ns / load.elapsed_ns * 100;
    figures[SYSTEM_CALLS] = (after.system_calls - before.system_calls) / load.requests;
    figures[ALLOCATIONS] = (after.allocations - before.allocations) / load.requests;
    figures[RESIDENT] = after.resident_bytes / (1 << 20);
    return OUTCOME_OK;
}

/* Replaces the timed server with a probed one, and warms it. Any one round may meet a new largest
 * burst, which grows a pool once, so the counts are medians too. */
outcome match_inspect(entrant *self, double *figures) {
    enum {
        COUNTED_ROUNDS = 5
    };
    double probed[MAX_METRICS] = {0};
    double calls[COUNTED_ROUNDS], allocations[COUNTED_ROUNDS];
    close_match(self->state);
    outcome result = open_match(self, PROBE_HEAP | PROBE_SYSTEM_CALLS);
    if (result == OUTCOME_OK)
        result = match_round(self, probed);
    for (int round = 0; round < COUNTED_ROUNDS && result == OUTCOME_OK; round++) {
        result = match_round(self, probed);
        calls[round] = probed[SYSTEM_CALLS];
        allocations[round] = probed[ALLOCATIONS];
    }
    if (result == OUTCOME_OK) {
        figures[SYSTEM_CALLS] = estimate_median(calls, COUNTED_ROUNDS).median;
        figures[ALLOCATIONS] = estimate_median(allocations, COUNTED_ROUNDS).median;
    }
    return result;
}

void match_stop(entrant *self) {
    match *state = self->state;
    if (!state)
        return;
    close_match(state);
    if (state->job_file >= 0)
        close(state->job_file);
    free(state);
}
