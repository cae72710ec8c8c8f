/* What a request costs an HTTP server, by the lockstep method. */
#include "http/files.h"
#include "workloads/workloads.h"

#include <stdio.h>

enum {
    STREAMS = 10
};

static void describe_file(const settings *options) {
    printf("%d keep-alive connections, and a file of %d bytes\n", options->connections,
           options->message_size);
}

static void describe_plaintext(const settings *options) {
    printf("%d keep-alive connection%s, and a reply of 13 bytes\n", options->connections,
           options->connections == 1 ? "" : "s");
}

static outcome start_plaintext(entrant *self) {
    return files_start(self, *(const http_load *)self->workload->config);
}

static outcome start_file(entrant *self) {
    http_load load = *(const http_load *)self->workload->config;
    load.file_size = (size_t)self->settings->message_size;
    return files_start(self, load);
}

#define IN_LOCKSTEP(name_, summary_, connections_, ...)                                            \
    .name = (name_), .summary = (summary_), .connections = (connections_),                         \
    .config = &(const http_load){__VA_ARGS__}, .metrics = lockstep_metrics, .lockstep = true,      \
    .runs_programs = true, .round = files_round, .stop = files_stop

#define OF_A_FILE(size, baseline_, least)                                                          \
    .message_size = (size), .baseline = (baseline_), .contestants = file_servers,                  \
    .ours = "serve-*", .seconds = 40, .describe = describe_file, .start = start_file,              \
    .targets = BEATS_NGINX(LOCKSTEP_EFFICIENCY, least)

#define OF_PLAINTEXT(least)                                                                        \
    .baseline = "nginx-return", .contestants = plaintext_servers, .ours = "api-*", .seconds = 20,  \
    .describe = describe_plaintext, .start = start_plaintext,                                      \
    .targets = BEATS_FIXED_REPLY(LOCKSTEP_EFFICIENCY, least)

static const workload variants[] = {
    {IN_LOCKSTEP("cpu-http-large", "CPU per request for a large file, against nginx", 8, 0),
     OF_A_FILE(1 << 20, "nginx-sendfile", 1.0)},
    {IN_LOCKSTEP("cpu-http-plaintext", "CPU per fixed reply, against nginx", 64, 0),
     OF_PLAINTEXT(1.55)},
    {IN_LOCKSTEP("cpu-http-plaintext-1", "CPU per fixed reply on one connection", 1, 0),
     OF_PLAINTEXT(1.75)},
    {IN_LOCKSTEP("cpu-https", "CPU per request for a small file over TLS 1.3", 64, .secure = true),
     OF_A_FILE(1024, "nginx-copy", 1.3)},
    {IN_LOCKSTEP("cpu-http2", "CPU per fixed reply over HTTP/2, 10 streams at once", 32,
                 .streams = STREAMS),
     OF_PLAINTEXT(1.3)},
    {IN_LOCKSTEP("cpu-http2-single", "CPU per fixed reply over HTTP/2, one stream at a time", 64,
                 .streams = 1),
     OF_PLAINTEXT(1.3)},
    {IN_LOCKSTEP("cpu-http2-file", "CPU per small file over HTTP/2 and TLS, 10 streams at once", 32,
                 .secure = true, .streams = STREAMS),
     OF_A_FILE(1024, "nginx-copy", 1.3)},
    {0},
};

const workload cpu_http_workload = {
    IN_LOCKSTEP("cpu-http", "CPU per request for a small file, against nginx", 256, 0),
    OF_A_FILE(1024, "nginx-copy", 2.0),
    .variants = variants,
};
