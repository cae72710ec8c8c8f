#include "lockstep.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

enum {
    CONNECTING_TURNS = 256,
    /* Enough for what a server does only once a connection is busy, such as registering it. Beside
     * a large message that is lost, and the socket buffers only need to grow. */
    WARM_UP_BATCHES = 128,
    LARGE_WARM_UP_BATCHES = 16,
    LARGE_MESSAGE = 65536,
    WARM_UP_NS = 400000000,
    /* With more connections than this, one batch leaves little in the cache for the next. */
    MAX_CACHED_CONNECTIONS = 1024
};

const metric lockstep_metrics[] = {
    [LOCKSTEP_CPU] = {"CPU us/req", .decimals = 3, .paired = true},
    [LOCKSTEP_EFFICIENCY] = {.heading = "requests/CPU s"},
    {0},
};

/* The client process inherits these from lockstep_start. */
static const batch_kind *batch;
static clockid_t server_clock;

static batch_client client;
static int connected;
static int warm_batches;
static int64_t warm_ns;

static bool open_client(entrant *owner, const int ports[2]) {
    int count = owner->settings->connections;
    client = (batch_client){owner->settings, ports[0], calloc((size_t)count, sizeof(int))};
    connected = batch->connects ? count : 0;
    return client.sockets || load_cannot_connect(owner);
}

/* A few in each turn, so that no server's sockets get better memory than another's. */
static bool connect_some(entrant *owner) {
    int count = owner->settings->connections;
    for (int end = MIN(count, connected + 1 + count / CONNECTING_TURNS); connected < end;
         connected++)
        if ((client.sockets[connected] = echo_connect(client.port)) < 0)
            return load_cannot_connect(owner);
    return true;
}

/* Yields first, so that the server finishes what follows its last reply. */
static int64_t server_cpu_ns(void) {
    struct timespec used = {0};
    sched_yield();
    clock_gettime(server_clock, &used);
    return (int64_t)used.tv_sec * 1000000000 + used.tv_nsec;
}

static bool warm_up(entrant *owner, echo_totals *totals) {
    load_clock clock = load_clock_start(0);
    int result = batch->run(&client);
    warm_batches++;
    warm_ns += now_ns() - clock.start_ns;
    return load_finish(owner, &clock, 0, MIN(result, 0), totals);
}

static bool take_turn(entrant *owner, echo_totals *totals) {
    const settings *options = owner->settings;
    if (connected < options->connections)
        return connect_some(owner);
    bool large = options->message_size >= LARGE_MESSAGE;
    if (warm_batches < (large ? LARGE_WARM_UP_BATCHES : WARM_UP_BATCHES) && warm_ns < WARM_UP_NS)
        return warm_up(owner, totals);

    /* The first batch refills the caches after the other servers' turns, and is not charged. */
    int result = options->connections <= MAX_CACHED_CONNECTIONS ? batch->run(&client) : 0;
    int64_t requests = 0;
    int64_t before_ns = server_cpu_ns();
    load_clock clock = load_clock_start(options->round_ns);
    while (result >= 0 && !load_clock_is_up(&clock)) {
        result = batch->run(&client);
        requests += MAX(result, 0);
        clock.elapsed_ns = now_ns() - clock.start_ns;
    }
    bool finished = load_finish(owner, &clock, requests, MIN(result, 0), totals);
    totals->server_cpu_ns = (double)(server_cpu_ns() - before_ns);
    return finished;
}

outcome lockstep_start(remote_load *remote, entrant *owner, const batch_kind *kind,
                       const server *subject) {
    static const load_kind turns = {.open = open_client, .run = take_turn};
    batch = kind;
    if (clock_getcpuclockid(subject->pid, &server_clock) != 0)
        return explain(owner, OUTCOME_FAILED, "cannot read the server's CPU clock");
    const int ports[2] = {subject->port, subject->port};
    return remote_load_start(remote, owner, &turns, ports) ? OUTCOME_OK : OUTCOME_FAILED;
}

outcome lockstep_round(remote_load *remote, entrant *owner, double *figures) {
    echo_totals turn;
    if (!remote_load_run(remote, owner, &turn))
        return OUTCOME_FAILED;
    if (turn.requests > 0) {
        figures[LOCKSTEP_CPU] = turn.server_cpu_ns / turn.requests / 1e3;
        figures[LOCKSTEP_EFFICIENCY] = turn.requests / turn.server_cpu_ns * 1e9;
    }
    return OUTCOME_OK;
}
