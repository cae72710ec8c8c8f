/* Runs one workload in shuffled, paired rounds and keeps the figures. */
#ifndef BENCH_CONTEST_H
#define BENCH_CONTEST_H

#include "statistics.h"
#include "workload.h"

typedef struct record {
    entrant entrant;
    outcome outcome;
    double timed[MAX_ROUNDS][MAX_METRICS];
    double inspected[MAX_METRICS];
} record;

typedef struct contest {
    const workload *workload;
    const settings *settings;
    const record *baseline; /* NULL if nobody started */
    const record *twin;     /* the baseline's second entry, for the noise floor; may be NULL */
    int count;
    record records[MAX_CONTESTANTS + 1];
} contest;

/* Returns NULL if memory runs out. Release the result with free(). */
contest *contest_run(const workload *work, const settings *options);

/* The record of a contestant for whom all went well, or NULL. */
const record *contest_find(const contest *self, const char *name);

/* The median of a figure, or with a `rival` the median of the per-round ratios to the rival's. */
estimate contest_estimate(const contest *self, const record *subject, const record *rival,
                          int metric_index);

/* Whether the comma-separated `list` holds `name`. */
bool list_contains(const char *list, const char *name);

#endif
