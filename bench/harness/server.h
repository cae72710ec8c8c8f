/* A contestant that is a process of its own, and what can be measured from outside it. */
#ifndef BENCH_SERVER_H
#define BENCH_SERVER_H

#include "heap_probe.h"
#include "workload.h"

#include <sys/types.h>

/* Run as `PATH 0`, it prints "listening on 127.0.0.1:PORT (DETAIL)". The environment variables
 * BENCH_CONNECTIONS and BENCH_MESSAGE_SIZE let a peer size its buffers for the load. */
typedef struct server_program {
    const char *path;         /* relative to the folder of proactor-bench */
    const char *backend;      /* for PROACTOR_BACKEND; NULL for a peer */
    const char *needs;        /* the library without which it is not built */
    bool iterative;           /* it serves one connection at a time */
    const char *arguments[2]; /* after the port */
    const char *variable[2];  /* a name and a value for its environment */
    int cpus;                 /* 1 or 2, whatever the settings say */
    bool doubled; /* a match runs two, on a CPU each, and splits ping-pong between them */
} server_program;

/* Each slows the server, so a timed one has none. */
enum server_probe {
    PROBE_NONE = 0,
    PROBE_HEAP = 1 << 0,
    PROBE_SYSTEM_CALLS = 1 << 1
};

/* Zeroed, it is a server that has not started. */
typedef struct server {
    pid_t pid;
    int port;
    int errors;       /* a file with its standard error */
    int call_counter; /* negative if not counting */
    heap_counters *heap;
} server;

/* Totals so far. Those that cannot be measured are NaN. */
typedef struct server_usage {
    double cpu_ns; /* user and kernel, of all threads, io_uring's workers included */
    double resident_bytes;
    double system_calls;
    double allocations;
    double heap_bytes;
} server_usage;

/* Finds a program in `build`, or with NULL in the folder of proactor-bench. `path` holds PATH_MAX
 * bytes. */
bool server_locate(const char *build, const char *name, char *path);

/* Starts the `server_program` that is the contestant's config, pinned to the server's CPU. It is
 * skipped if it was not built or if it refuses to start. Call server_stop whatever the outcome. */
outcome server_start(server *self, entrant *owner, int probes);
server_usage server_measure(const server *self);

/* Only its `cpu_ns`, which is far cheaper to read. */
double server_measure_cpu(const server *self);
void server_stop(server *self);

#endif
