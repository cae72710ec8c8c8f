/* What the programs of the `queues` workload have in common. Each measures random reads alone, a
 * copy alone, and then both, all with direct I/O. It prints the reads' p99 in microseconds alone
 * and beside the copy, and the copy's MB/s alone and beside the reads. */
#ifndef BENCH_STORAGE_BESIDE_COPY_H
#define BENCH_STORAGE_BESIDE_COPY_H

#include "helper.h"

#include <stdlib.h>

enum {
    READ_SIZE = 4096, /* each word of the source holds its own offset */
    CHUNK_SIZE = 1 << 20,
    COPIERS = 16,
    SAMPLES_MAX = 1 << 20
};

typedef struct latencies {
    size_t count;
    int64_t samples_ns[SAMPLES_MAX];
} latencies;

static inline int compare_latencies(const void *first, const void *second) {
    int64_t difference = *(const int64_t *)first - *(const int64_t *)second;
    return (difference > 0) - (difference < 0);
}

static inline double p99_us(latencies *self) {
    qsort(self->samples_ns, self->count, sizeof *self->samples_ns, compare_latencies);
    size_t rank = self->count * 99 / 100;
    return (double)self->samples_ns[rank] / 1e3;
}

static inline uint64_t random_block(uint64_t *random, uint64_t file_size) {
    *random = *random * UINT64_C(6364136223846793005) + 1;
    return (*random >> 32) % (file_size / READ_SIZE) * READ_SIZE;
}

/* The first of the four phases only warms up. */
static inline int64_t phase_ns(const char *milliseconds) {
    return strtoll(milliseconds, NULL, 10) * 1000000 / 4 + 1000000;
}

#endif
