/* The kinds of load that an echo server can be put under, and what they share. */
#ifndef BENCH_ECHO_LOAD_H
#define BENCH_ECHO_LOAD_H

#include "client.h"

/* It runs in a process of its own, which is killed when it is no longer wanted. So a load keeps its
 * state in statics and releases nothing. Both functions explain a failure in the owner's note. */
typedef struct load_kind {
    bool (*open)(entrant *owner, const int ports[2]); /* the same, unless the server is doubled */
    bool (*run)(entrant *owner, echo_totals *totals); /* for one round */
    bool one_at_a_time; /* it ends each connection before it needs a reply on the next */
} load_kind;

extern const load_kind ping_pong_load;
extern const load_kind paced_load;
extern const load_kind sparse_load; /* ping-pong among IDLE_CONNECTIONS that say nothing */
extern const load_kind stream_load;
extern const load_kind churn_load;
extern const load_kind datagram_load;

enum {
    PATIENCE_S = 30,
    IDLE_CONNECTIONS = 10000,
    STREAM_WINDOW = 256 * 1024, /* the most bytes that a stream leaves unanswered */
    STREAM_DEPTH = 64,          /* and the most messages */
    MAX_DATAGRAMS = 64,
    MAX_DATAGRAM_SIZE = 1400,
    NOISE_PERIOD = 16381,
    NOISE_SIZE = NOISE_PERIOD + STREAM_WINDOW
};

/* How many messages a stream has in flight at most. It is even. */
int stream_depth(const settings *options);
void stream_describe(const settings *options);

/* NOISE_SIZE bytes that repeat after NOISE_PERIOD. Each message is the next window on them, which
 * costs nothing to make, and a stale or misdirected reply does not match. */
const char *noise(void);

/* A client that slept would make the server pay for waking it, so it spins if it has a CPU to
 * itself. */
static inline bool client_may_spin(const settings *options) {
    return options->harness_cpu != options->server_cpu;
}

/* Times a round, which is made of turns. */
typedef struct load_clock {
    int64_t start_ns, duration_ns, elapsed_ns, idle_ns;
} load_clock;

load_clock load_clock_start(int64_t duration_ns);

static inline bool load_clock_is_up(const load_clock *self) {
    return self->elapsed_ns >= self->duration_ns;
}

/* Ends a turn. Gives -ETIMEDOUT once the round is PATIENCE_S overdue, and otherwise 0. */
int load_clock_turn(load_clock *self, bool active);

/* The same for a load that never blocks. If it may not spin, an idle turn lets the server run. */
int load_clock_spin(load_clock *self, bool active, const settings *options);

/* Ends a round. `error` is 0 or a negative errno, with -EBADMSG for a wrong reply. */
bool load_finish(entrant *owner, const load_clock *clock, int64_t replies, int error,
                 echo_totals *totals);

/* Takes what has arrived, up to `most` bytes, and compares it with `expected`. Gives the count,
 * which is 0 if nothing has, or a negative errno. */
int64_t load_receive(int socket, const char *expected, size_t most);

/* Explains errno, and returns false. */
bool load_cannot_connect(entrant *owner);

#endif
