#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include "harness/workload.h"

extern const workload echo_workload;
extern const workload idle_workload;
extern const workload switch_workload;
extern const workload crowd_workload;

#endif
