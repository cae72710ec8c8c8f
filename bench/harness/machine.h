#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

#include "workload.h"

/* Chooses the two CPUs, pins the caller to its own and raises the descriptor limit, which child
 * processes inherit. On failure returns false with errno set. */
bool machine_prepare(settings *options);

/* Pins the calling thread. On failure returns false with errno set. */
bool machine_pin(int cpu);

/* Prints the processor, the kernel and the chosen CPUs. */
void machine_describe(const settings *options);

#endif
