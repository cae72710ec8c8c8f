/* A server of ours and nginx, each giving one reply to wrk, h2load or a lockstep client. */
#ifndef BENCH_HTTP_FILES_H
#define BENCH_HTTP_FILES_H

#include "load.h"
#include "rig.h"

/* A contestant's config. */
typedef struct file_server {
    const char *backend;    /* of proactor-serve or http-api; NULL for nginx */
    const char *peer;       /* or a program that speaks only plain HTTP/1.1 */
    const char *directives; /* what sets this nginx apart */
} file_server;

enum {
    FILES_EFFICIENCY,
    FILES_CPU,
    FILES_RATE,
    FILES_BUSY
};

extern const contestant file_servers[];
extern const contestant plaintext_servers[];
extern const metric file_metrics[];

/* The steps of a workload. Before wrk runs, curl checks that the file arrives intact. */
void files_describe(const settings *options);
outcome files_start(entrant *self, http_load load);
outcome files_round(entrant *self, double *figures);
void files_stop(entrant *self);

/* The start and the last step of a workload whose rounds are the turns of one wrk. */
outcome files_start_wrk(entrant *self, http_load load);
outcome files_finish_wrk(entrant *self, double *figures);

/* A started entrant's process. */
const server *files_server(const entrant *self);

/* One run of wrk or h2load against a started entrant. */
outcome files_load(entrant *self, int connections, int64_t duration_ns, wrk_totals *totals);

/* The target of `least` times the efficiency of the best nginx. */
#define BEATS_NGINX(efficiency, least)                                                             \
    (const target[]) {                                                                             \
        {"serve-uring",                                                                            \
         (efficiency),                                                                             \
         AT_LEAST,                                                                                 \
         (least),                                                                                  \
         {"nginx-copy", "nginx-sendfile", "nginx-nopush"}},                                        \
        {                                                                                          \
            0                                                                                      \
        }                                                                                          \
    }

#define BEATS_FIXED_REPLY(efficiency, least)                                                       \
    (const target[]) {                                                                             \
        {"api-uring", (efficiency), AT_LEAST, (least), {"nginx-return"}}, {                        \
            0                                                                                      \
        }                                                                                          \
    }

/* A workload for wrk. `start_` calls files_start_wrk. */
#define FILES_WORKLOAD(name_, summary_, start_, baseline_, least)                                  \
    {                                                                                              \
        .name = (name_), .summary = (summary_), .contestants = file_servers,                       \
        .metrics = file_metrics, .baseline = (baseline_), .ours = "serve-*",                       \
        .runs_programs = true, .describe = files_describe, .start = (start_),                      \
        .round = files_round, .inspect = files_finish_wrk, .stop = files_stop, .seconds = 40,      \
        .usual_rounds = MANY_ROUNDS, .targets = BEATS_NGINX(FILES_EFFICIENCY, least),              \
    }

#endif
