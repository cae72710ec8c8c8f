/* Clients that send without waiting for each reply: small messages, and bulk. */
#include "echo/match.h"
#include "echo/servers.h"
#include "workloads/workloads.h"

static const workload variants[] = {
    {
        .name = "pipeline",
        .summary = "pipelined small messages, with one write for each reply",
        .contestants = reply_writers,
        .regulars = "handlers-uring,handlers-epoll,lib*,asio-*",
        .targets = (const target[]){{"handlers-uring", RATE, AT_LEAST, 2, {"libuv"}},
                                    KEEPS_UP(RATE, NOT_BELOW),
                                    {0}},
        .connections = 16,
        .describe = stream_describe,
        RATE_MATCH(.load = &stream_load, .write_each_reply = true),
    },
    {0},
};

const workload stream_workload = {
    .name = "stream",
    .summary = "bulk data in both directions at once",
    .contestants = echo_servers,
    .regulars = ECHO_REGULARS,
    .targets = (const target[]){KEEPS_UP(RATE, NOT_BELOW), {0}},
    .connections = 4,
    .message_size = 65536,
    .variants = variants,
    .describe = stream_describe,
    RATE_MATCH(.load = &stream_load),
};
