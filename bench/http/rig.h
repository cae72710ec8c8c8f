/* What the workloads that involve nginx or wrk share. All of it stays on loopback. */
#ifndef BENCH_HTTP_RIG_H
#define BENCH_HTTP_RIG_H

#include "harness/server.h"

/* A scratch folder, and the server that runs in it. Zero it first, and call rig_close whatever
 * the outcomes were. server_measure works on `server`. */
typedef struct rig {
    entrant *owner; /* gets the note when something is skipped or fails */
    char folder[256];
    server server;
} rig;

outcome rig_open(rig *self, entrant *owner);

/* Stops the server and removes the folder. */
void rig_close(rig *self);

/* Creates the file `name` in the folder. */
outcome rig_write(rig *self, const char *name, const void *data, size_t size);

/* Runs a program from PATH in the folder, to its end. Skipped if it is not installed. */
outcome rig_run(rig *self, const char *const *argv);

/* Starts one of this build's programs in the folder, on the server's CPU and on `backend`. Its
 * first line must hold "127.0.0.1:PORT". */
outcome rig_start_program(rig *self, const char *backend, const char *const *argv);

/* Starts nginx as one worker on the server's CPU, with the folder as its prefix. `config` is its
 * "http" or "stream" block, in which @LISTEN@ stands for the address to listen on. A "stream" block
 * loads that module. Skipped if nginx or the module is not installed. */
outcome rig_start_nginx(rig *self, const char *config);

typedef struct wrk_totals {
    double requests;
    double bytes; /* of replies, heads included */
    double elapsed_ns;
    double cpu_ns;         /* the server's, connecting and handshakes included */
    double resident_bytes; /* the server's, while the connections were still open */
} wrk_totals;

/* Loads the server with one thread of wrk on the harness's CPU, for about `duration_ns` and at
 * least one request. A socket error, a timeout or a status above 399 fails it. */
outcome rig_run_wrk(rig *self, const char *url, int connections, int64_t duration_ns,
                    wrk_totals *totals);

/* The same with h2load, and `streams` requests at once on each connection. `bytes` are those of the
 * bodies, and the resident bytes are not measured. */
outcome rig_run_h2load(rig *self, const char *url, int connections, int streams,
                       int64_t duration_ns, wrk_totals *totals);

/* A wrk that keeps its connections, and is stopped between its turns. So a turn can be short, and
 * is charged for no connecting and no unfinished reply. */
typedef struct steady_wrk {
    pid_t pid;
    int connections;
    uint64_t writes; /* up to the end of its last turn */
    double cpu_ns;   /* the server's, likewise */
} steady_wrk;

/* Connects and warms up. Zero `load` first, and call steady_wrk_stop whatever the outcomes were. */
outcome steady_wrk_start(rig *self, steady_wrk *load, const char *url, int connections);

/* Runs for `duration_ns`, and for at least as many requests as it has connections: with fewer, the
 * count says little about the work that was done. It measures no bytes. */
outcome steady_wrk_turn(rig *self, steady_wrk *load, int64_t duration_ns, wrk_totals *totals);

/* Ends wrk, and gives its own report of all the turns. That fails it as in rig_run_wrk, or if it
 * had fewer replies than the turns counted. */
outcome steady_wrk_finish(rig *self, steady_wrk *load, wrk_totals *totals);

void steady_wrk_stop(steady_wrk *load);

#endif
