/* What heap-probe.so, preloaded into a server, shares with the harness. */
#ifndef BENCH_HEAP_PROBE_H
#define BENCH_HEAP_PROBE_H

#include <stdatomic.h>

/* Names the descriptor of a shared file that holds one `heap_counters`. */
#define HEAP_PROBE_VARIABLE "BENCH_HEAP_PROBE_FD"

#define HEAP_PROBE_NEEDS "watching the heap needs glibc, and a build without sanitizers"

typedef struct heap_counters {
    atomic_bool attached;
    atomic_llong allocations; /* calls of the malloc family and of mmap */
    atomic_llong bytes;       /* live malloc blocks, with their headers and padding */
} heap_counters;

#endif
