/* What the workloads of proactor-cp share: a source on disk, and timing a copier on it. */
#ifndef BENCH_STORAGE_RACE_H
#define BENCH_STORAGE_RACE_H

#include "stage.h"

typedef struct source_shape {
    int folders;
    int files; /* in each */
    int file_size;
} source_shape;

enum race_figure {
    RACE_SECONDS,
    RACE_CPU_SECONDS,
    RACE_PEAK_KIB,
    RACE_FIGURES
};

extern const contestant race_contestants[];

/* Copies a source of that shape, which is made on first use, and checks the copy. */
outcome race_run(entrant *self, source_shape shape, bool cold, double figures[RACE_FIGURES]);

/* A round of one copy from each state of the cache, and its metrics. */
enum {
    COLD_RATE,
    WARM_RATE,
    WARM_CPU
};
extern const metric race_metrics[];
outcome race_round(entrant *self, source_shape shape, double *figures);

/* The other members of a workload that has such rounds. */
#define RACE_AGAINST_CP                                                                            \
    .contestants = race_contestants, .metrics = race_metrics, .baseline = "cp",                    \
    .ours = "proactor*", .seconds = 30, .start = stage_enter, .stop = stage_leave

#endif
