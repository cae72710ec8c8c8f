/* What a workload tells the harness. To add one, define NAME_workload in workloads/NAME.c. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_CONTESTANTS = 48,
    MAX_CONNECTIONS = 10000,
    MAX_METRICS = 8,
    MAX_ROUNDS = 2001,
    MAX_RIVALS = 5,
    NOTE_SIZE = 200,
    /* For `usual_rounds`, where a round can be short. Those that are paired then lie close
     * together, and in the same total time the intervals come out about half as wide. */
    MANY_ROUNDS = 61
};

typedef struct settings {
    int seconds; /* for all of a workload's rounds */
    int rounds;
    int64_t round_ns;
    int connections;
    int message_size;
    int rate; /* requests a second, where they arrive at a fixed rate */
    bool epoll_client;
    const char *only;        /* patterns of contestants' names, separated by commas; NULL for all */
    const char *baseline;    /* in place of the workload's, or NULL */
    const char *other_build; /* a folder whose programs run beside this build's, or NULL */
    int harness_cpu;         /* the harness is pinned here while a workload runs */
    int server_cpu;          /* another core, if the process may use two */
    int server_cores;        /* how many CPUs a server of server.h gets, from `server_cpu` on */
} settings;

typedef struct contestant {
    const char *name;
    const void *config; /* the workload's own */
} contestant;

/* A contestant taking part in a run. The baseline enters twice, so keep state here, not in statics.
 */
typedef struct entrant {
    const contestant *contestant;
    const struct workload *workload;
    const settings *settings;
    const char *build;    /* the folder of its program; NULL for that of proactor-bench */
    void *state;          /* the workload's own */
    char note[NOTE_SIZE]; /* a version to show, or why it was skipped or failed */
} entrant;

typedef enum outcome {
    OUTCOME_OK,
    OUTCOME_SKIPPED,
    OUTCOME_FAILED
} outcome;

typedef struct metric {
    const char *heading;
    int decimals;
    bool paired; /* also show its ratio to the baseline */
    /* If set, the table prints this warning for entrants whose median is below `warn_below`. */
    const char *warning;
    double warn_below;
    const char *if_missing; /* printed once if an entrant lacks the figure */
} metric;

/* The share of the time in which a server on its own core was running. */
#define BUSY_METRIC                                                                                \
    {                                                                                              \
        "busy %", .warn_below = 90,                                                                \
                  .warning = "the server was not kept busy, so the client may have set the rate"   \
    }

typedef enum bound {
    AT_LEAST,
    AT_MOST,
    NOT_BELOW,   /* AT_LEAST, or tied with the rival */
    NOT_ABOVE,   /* AT_MOST, or tied with the rival */
    AT_MOST_MORE /* bounds the paired difference, not the ratio */
} bound;

/* With rivals, `limit` bounds the paired ratio to the strongest of them; without, the figure. */
typedef struct target {
    const char *contestant;
    int metric;
    bound bound;
    double limit;
    const char *rivals[MAX_RIVALS];
} target;

/* Each array ends with a zeroed row. `figures` is indexed like `metrics`, and a figure that is
 * never stored shows as not measured. Any function may be NULL. */
typedef struct workload {
    const char *name;
    const char *summary;
    const contestant *contestants;
    const metric *metrics;
    const target *targets;
    const char *baseline; /* what ratios are shown against; if it is absent, the first to start */
    const char *ours;     /* patterns of the contestants that charts mark as libproactor's */
    const void *config;   /* the workload's own */
    const struct workload *variants; /* more workloads from the same file */
    bool lockstep;      /* it runs on one CPU, in very short rounds: see lockstep/lockstep.h */
    bool runs_programs; /* `ours` are programs, which another build can supply too */

    /* Defaults that the command line overrides. Zero leaves the harness's own. */
    const char *regulars; /* patterns of the contestants that run without --all */
    int seconds;          /* for all the rounds together, which sets their length */
    int usual_rounds;     /* in place of 21 */
    int connections;
    int message_size;
    int rate;

    /* Prints one line on the settings that matter to this workload. */
    void (*describe)(const settings *);
    outcome (*start)(entrant *);
    /* One timed round of about `round_ns`. The first is a warm-up and is thrown away. In lockstep,
     * so are all until every entrant stores its first figure. */
    outcome (*round)(entrant *, double *figures);
    /* Called once after all rounds, for counts whose measurement would disturb the timing. */
    outcome (*inspect)(entrant *, double *figures);
    /* Called after every start, even one that did not succeed. In lockstep, another may follow. */
    void (*stop)(entrant *);
} workload;

/* Sets the entrant's note and returns `result`. */
__attribute__((format(printf, 3, 4))) outcome explain(entrant *self, outcome result,
                                                      const char *format, ...);

/* The monotonic clock. */
int64_t now_ns(void);

#endif
