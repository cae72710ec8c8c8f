/* What the workloads of random reads share. Each round runs a reader as a process of its own. */
#ifndef BENCH_STORAGE_READERS_H
#define BENCH_STORAGE_READERS_H

#include "stage.h"

extern const contestant readers[];
extern const contestant sweep_readers[];
extern const metric reader_metrics[];
extern const metric sweep_metrics[];

void readers_describe(const settings *options);
outcome reader_start_direct(entrant *self);
outcome reader_start_cached(entrant *self);

/* At depth 32, and at each depth of `sweep_metrics`. */
outcome reader_round(entrant *self, double *figures);
outcome sweep_round(entrant *self, double *figures);

/* The members of a workload that measures one depth, and of one that measures several. Starting
 * fio takes about as long as a round, hence so few. */
#define AT_ONE_DEPTH                                                                               \
    .contestants = readers, .metrics = reader_metrics, .baseline = "libuv-4", .usual_rounds = 15,  \
    .seconds = 26, .ours = "proactor*", .describe = readers_describe, .round = reader_round,       \
    .stop = stage_leave
#define OVER_DEPTHS                                                                                \
    .contestants = sweep_readers, .metrics = sweep_metrics, .baseline = "libuv-4",                 \
    .usual_rounds = 7, .seconds = 20, .ours = "proactor*", .describe = readers_describe,           \
    .round = sweep_round, .stop = stage_leave

/* No one batch size is fio's best everywhere. */
#define FIO_AT_ITS_BEST "fio-1", "fio-8", "fio-32"

#endif
