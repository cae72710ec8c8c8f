/* Runs one workload in shuffled, paired rounds and keeps the figures. */
#ifndef BENCH_CONTEST_H
#define BENCH_CONTEST_H

#include "statistics.h"
#include "workload.h"

typedef struct record {
    entrant entrant;
    outcome outcome;
    char name[40];
    const struct record *counterpart; /* for one from the other build, the same from this one */
    double timed[MAX_ROUNDS][MAX_METRICS];
    double inspected[MAX_METRICS];
} record;

typedef struct contest {
    const workload *workload;
    settings settings;        /* `rounds` ends as the number that were run */
    char description[1024];   /* what the workload's `describe` printed */
    const record *baseline;   /* NULL if nobody started */
    const record *twin;       /* the baseline's second entry, for the noise floor; may be NULL */
    int64_t allowance_ns;     /* no more than the fewest rounds start after this long; 0: all do */
    int sets;                 /* of rounds in lockstep, each with new processes */
    int set_ends[MAX_ROUNDS]; /* the round after each set's last */
    int count;
    record records[MAX_CONTESTANTS + 1];
} contest;

/* Fills in what `given` leaves at zero with the workload's defaults. Returns NULL with errno set on
 * failure. Release it with free(). */
contest *contest_plan(const workload *work, const settings *given);

/* Returns false with errno set if the system refuses the scheduling that the workload needs. */
bool contest_run(contest *self);

/* How many of the workload's contestants match `patterns`; with NULL, all of them. */
int count_contestants(const workload *work, const char *patterns);

/* Whether a run with these settings will have an entrant of this name. */
bool will_enter(const workload *work, const settings *given, const char *name);

/* The record of a contestant for whom all went well, or NULL. */
const record *contest_find(const contest *self, const char *name);

/* The median of a figure, or with a `rival` the median of the per-round ratios to the rival's. */
estimate contest_estimate(const contest *self, const record *subject, const record *rival,
                          int metric_index);

/* The median of the per-round differences from the rival's figure. */
estimate contest_difference(const contest *self, const record *subject, const record *rival,
                            int metric_index);

/* Whether `name` matches one of the comma-separated shell patterns in `list`. */
bool list_contains(const char *list, const char *name);

/* What follows the name of a contestant from the other build. */
#define OTHER_BUILD_SUFFIX "@other"

static inline const char *name_of(const record *entry) {
    return entry->name;
}

#endif
