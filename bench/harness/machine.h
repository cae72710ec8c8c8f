#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

#include "workload.h"

/* Chooses the two CPUs, pins the caller to its own and raises the descriptor limit, which child
 * processes inherit. On failure returns false with errno set. */
bool machine_prepare(settings *options);

/* Pins the calling thread. On failure returns false with errno set. */
bool machine_pin(int cpu);

/* Reads the first line that starts with `prefix` from a file such as those in /proc. */
bool machine_read_line(const char *path, const char *prefix, char *line, int size);

/* Prints the processor, the kernel and the chosen CPUs. */
void machine_describe(const settings *options);

#endif
