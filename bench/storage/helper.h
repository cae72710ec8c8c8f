/* For the programs that the storage workloads run. */
#ifndef BENCH_STORAGE_HELPER_H
#define BENCH_STORAGE_HELPER_H

#include <stdint.h>
#include <time.h>

enum {
    EXIT_SKIPPED = 77 /* it cannot run here */
};

static inline int64_t clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

#endif
