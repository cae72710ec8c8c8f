/* HTTP/2, from h2load. */
#include "http/files.h"
#include "workloads/workloads.h"

#include <stdio.h>

enum {
    STREAMS = 10
};

static void describe(const settings *options) {
    printf("h2load with %d connections of %d streams\n", options->connections, STREAMS);
}

static outcome start(entrant *self) {
    return files_start(self, *(const http_load *)self->workload->config);
}

#define FROM_H2LOAD(...)                                                                           \
    .config = &(const http_load){.streams = STREAMS, __VA_ARGS__}, .connections = 32,              \
    .metrics = file_metrics, .runs_programs = true, .describe = describe, .start = start,          \
    .round = files_round, .stop = files_stop, .usual_rounds = 9

static const workload variants[] = {
    {.name = "http2-file",
     .summary = "a 1 KiB file over HTTP/2 and TLS 1.3, against nginx",
     FROM_H2LOAD(.file_size = 1024, .secure = true),
     .contestants = file_servers,
     .baseline = "nginx-copy",
     .ours = "serve-*",
     .seconds = 40,
     .targets = BEATS_NGINX(FILES_EFFICIENCY, 1.3)},
    {0},
};

const workload http2_workload = {
    .name = "http2",
    .summary = "a fixed reply over HTTP/2, against nginx",
    FROM_H2LOAD(.secure = false),
    .contestants = plaintext_servers,
    .baseline = "nginx-return",
    .ours = "api-*",
    .seconds = 20,
    .targets = BEATS_FIXED_REPLY(FILES_EFFICIENCY, 1.3),
    .variants = variants,
};
