/* What the workloads of random reads share. Each round runs a reader as a process of its own. */
#ifndef BENCH_READS_READERS_H
#define BENCH_READS_READERS_H

#include "harness/workload.h"

extern const contestant readers[];
extern const metric reader_metrics[];

void readers_describe(const settings *options);
outcome reader_start(entrant *self, bool direct);
outcome reader_round(entrant *self, double *figures);
void reader_stop(entrant *self);

#define READS_WORKLOAD(name_, summary_, start_, targets_)                                          \
    {                                                                                              \
        .name = (name_), .summary = (summary_), .contestants = readers, .metrics = reader_metrics, \
        .targets = (targets_), .baseline = "fio-8", .describe = readers_describe,                  \
        .start = (start_), .round = reader_round, .stop = reader_stop                              \
    }

/* No one batch size is fio's best everywhere. */
#define FIO_AT_ITS_BEST                                                                            \
    { "fio-1", "fio-8", "fio-32" }

#endif
