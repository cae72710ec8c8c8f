/* The steps of every workload that sets a load against an echo server. */
#ifndef BENCH_ECHO_MATCH_H
#define BENCH_ECHO_MATCH_H

#include "load.h"
#include "lockstep/lockstep.h"
#include "peers/job.h"

/* A workload's config. */
typedef struct scenario {
    const load_kind *load;   /* on two cores, or NULL */
    const batch_kind *batch; /* in lockstep, or NULL */
    job_kind job;
    bool write_each_reply; /* even if one read brought many messages */
} scenario;

/* Of a load that runs as fast as it can. */
enum {
    RATE,
    CPU,
    BUSY,
    CLIENT_IDLE,
    SYSTEM_CALLS,
    ALLOCATIONS,
    RESIDENT
};
extern const metric rate_metrics[];

/* Of paced_load. The percentiles come first: LATENCY_P50 and so on. */
enum {
    PACED_CPU = LATENCY_POINTS,
    PACED_RATE,
    PACED_CLIENT_IDLE
};
extern const metric latency_metrics[];

/* Prints the connections, the size, the rate if there is one, and the client's driver. */
void match_describe(const settings *options);
outcome match_start(entrant *self);
outcome match_round(entrant *self, double *figures);
outcome match_inspect(entrant *self, double *figures);
void match_stop(entrant *self);

/* The fields that such workloads have in common. The arguments initialise the scenario. */
#define MATCH(...)                                                                                 \
    .config = &(const scenario){__VA_ARGS__}, .baseline = "libuv",                                 \
    .ours = "handlers-*,futures-*,fibers-*,proactor*", .start = match_start, .round = match_round, \
    .stop = match_stop, .runs_programs = true
#define LOCKSTEP_MATCH(...) MATCH(__VA_ARGS__), .metrics = lockstep_metrics, .lockstep = true
#define RATE_MATCH(...)                                                                            \
    MATCH(__VA_ARGS__), .metrics = rate_metrics, .inspect = match_inspect,                         \
                        .usual_rounds = MANY_ROUNDS

/* The target that every such workload has. */
#define KEEPS_UP(figure, bound)                                                                    \
    {                                                                                              \
        "handlers-uring", (figure), (bound), 1, {                                                  \
            "libuv", "libevent", "libevent-buffered", "asio-epoll", "asio-uring"                   \
        }                                                                                          \
    }

#endif
