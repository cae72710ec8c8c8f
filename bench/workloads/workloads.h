#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include "harness/workload.h"

#endif
