/* What a request for a file costs an HTTP server, by the lockstep method. */
#include "http/files.h"
#include "lockstep/lockstep.h"
#include "workloads/workloads.h"

#include <stdio.h>

static void describe(const settings *options) {
    printf("%d keep-alive connections, and a file of %d bytes\n", options->connections,
           options->message_size);
}

static outcome start(entrant *self) {
    return files_start(self, (file_load){.file_size = (size_t)self->settings->message_size});
}

#define IN_LOCKSTEP(name_, summary_, connections_, size, baseline_, least)                         \
    .name = (name_), .summary = (summary_), .connections = (connections_), .message_size = (size), \
    .baseline = (baseline_), .contestants = file_servers, .metrics = lockstep_metrics,             \
    .ours = "serve-*", .lockstep = true, .runs_programs = true, .seconds = 40,                     \
    .describe = describe, .start = start, .round = files_round, .stop = files_stop,                \
    .targets = BEATS_NGINX(LOCKSTEP_EFFICIENCY, least)

static const workload variants[] = {
    {IN_LOCKSTEP("cpu-http-large", "CPU per request for a large file, against nginx", 8, 1 << 20,
                 "nginx-sendfile", 1.0)},
    {0},
};

const workload cpu_http_workload = {
    IN_LOCKSTEP("cpu-http", "CPU per request for a small file, against nginx", 256, 1024,
                "nginx-copy", 1.8),
    .variants = variants,
};
