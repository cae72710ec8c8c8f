/* Clients that send without waiting for each reply: small messages, and bulk. */
#include "echo/match.h"
#include "echo/servers.h"
#include "workloads/workloads.h"

#include <stdio.h>
#include <sys/param.h>

/* Each hands every reply to its library separately, as a server that parses requests would. */
static const contestant reply_writers[] = {
    {"handlers-uring", ON_BACKEND("bench/pipeline_proactor", "uring")},
    {"handlers-epoll", ON_BACKEND("bench/pipeline_proactor", "epoll")},
    {"handlers-poll", ON_BACKEND("bench/pipeline_proactor", "poll")},
    {"libuv", PEER("bench/echo_libuv", "libuv")},
    {"libevent-buffered", PEER("bench/echo_libevent_buffered", "libevent")},
    {"asio-epoll", PEER("bench/echo_asio_epoll", "Asio")},
    {"asio-uring", PEER("bench/echo_asio_uring", "Asio and liburing")},
    {0},
};

static void describe(const settings *options) {
    printf("%d connections, each with up to %d messages of %d bytes in flight\n",
           options->connections, MIN(STREAM_DEPTH, STREAM_WINDOW / options->message_size) / 2 * 2,
           options->message_size);
}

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
        .describe = describe,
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
    .describe = describe,
    RATE_MATCH(.load = &stream_load),
};
