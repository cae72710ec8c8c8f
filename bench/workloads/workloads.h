#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include "harness/workload.h"

extern const workload echo_workload;
extern const workload idle_workload;

#endif
