/* The short run that answers "which model should I choose here?". */
#ifndef BENCH_ANSWER_H
#define BENCH_ANSWER_H

#include "report.h"

/* Whether the short run includes the workload. */
bool is_quick(const workload *work);

/* `given`, with the short run's contestants and time for one of its workloads. */
settings quick_settings(const workload *work, settings given);

void print_answer(const report *run);

#endif
