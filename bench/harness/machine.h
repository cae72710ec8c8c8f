#ifndef BENCH_MACHINE_H
#define BENCH_MACHINE_H

#include "workload.h"

/* Chooses the two CPUs, pins the caller to its own and raises the descriptor limit, which child
 * processes inherit. On failure returns false with errno set. */
bool machine_prepare(settings *options);

/* Pins the calling thread. On failure returns false with errno set. */
bool machine_pin(int cpu);

/* Moves the caller to `cpu` and to SCHED_BATCH, which its children inherit, and back again. On
 * failure both return false with errno set. */
bool machine_enter_lockstep(int cpu);
bool machine_leave_lockstep(void);

/* Reads the first line that starts with `prefix` from a file such as those in /proc. */
bool machine_read_line(const char *path, const char *prefix, char *line, int size);

/* Pins the calling thread to the server's CPUs, and to the harness's if those are too few. On
 * failure returns false with errno set. */
bool machine_pin_server(const settings *options);

/* The CPU that a server with two gets beside `server_cpu`. */
int machine_second_cpu(const settings *options);

/* The most that `server_cores` can be. */
int machine_server_cores(const settings *options);

typedef struct machine {
    char processor[128];
    char kernel[136];
    int cpus; /* that the process may use */
    int client_cpu, server_cpu, server_cores;
    double memory_bytes;
    bool shares_a_core; /* between the harness and the servers */
    char summary[768];  /* all that, and the chosen CPUs, in one line */
} machine;

machine machine_identify(const settings *options);

#endif
