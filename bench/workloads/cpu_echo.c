/* What a request costs an echo server, by the lockstep method. */
#include "echo/match.h"
#include "echo/servers.h"
#include "workloads/workloads.h"

#include <stdio.h>

#define RING_PEERS "liburing-multishot", "liburing-poll", "liburing-oneshot"
#define OURS "handlers-uring,handlers-epoll,futures-uring,fibers-uring"
#define FEW_PEERS "liburing-*,epoll,libuv"
#define ALL_PEERS FEW_PEERS ",libevent*,asio-*"

#define COSTS(who, most, ...)                                                                      \
    {                                                                                              \
        (who), LOCKSTEP_CPU, AT_MOST, (most), {                                                    \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define AT_EVERY_SIZE                                                                              \
    COSTS("handlers-uring", 1.00, "libuv"), COSTS("futures-uring", 1.03, "handlers-uring"),        \
        COSTS("fibers-uring", 1.03, "handlers-uring"), COSTS("handlers-epoll", 1.03, "epoll")
#define BEHIND_NO_LIBRARY KEEPS_UP(LOCKSTEP_CPU, NOT_ABOVE)
#define BEHIND_NONE                                                                                \
    BEHIND_NO_LIBRARY, {                                                                           \
        "handlers-uring", LOCKSTEP_CPU, NOT_ABOVE, 1, {                                            \
            RING_PEERS, "epoll"                                                                    \
        }                                                                                          \
    }

static const target up_to_256[] = {COSTS("handlers-uring", 1.03, RING_PEERS), AT_EVERY_SIZE, {0}};
static const target at_2000[] = {COSTS("handlers-uring", 1.08, RING_PEERS), AT_EVERY_SIZE, {0}};
static const target at_10000[] = {
    COSTS("handlers-uring", 1.08, RING_PEERS), AT_EVERY_SIZE, BEHIND_NONE, {0}};
static const target at_8k[] = {AT_EVERY_SIZE, {0}};
static const target behind_none[] = {BEHIND_NONE, {0}};

static const contestant surcharged[] = {
    {"epoll", PEER("bench/echo_epoll", NULL)},
    {"epoll-plus-2%", PEER("bench/echo_epoll_surcharged", NULL)},
    {0},
};

static const target sees_the_surcharge[] = {
    {"epoll-plus-2%", LOCKSTEP_CPU, AT_LEAST, 1.01, {"epoll"}},
    {"epoll-plus-2%", LOCKSTEP_CPU, AT_MOST, 1.03, {"epoll"}},
    {0},
};

static void describe(const settings *options) {
    printf("%d connection%s, %d bytes a message\n", options->connections,
           options->connections == 1 ? "" : "s", options->message_size);
}

#define SHAPE(name_, summary_, connections_, size, targets_, seconds_)                             \
    .name = (name_), .summary = (summary_), .connections = (connections_), .message_size = (size), \
    .targets = (targets_), .seconds = (seconds_), .contestants = echo_servers
#define PING_PONG LOCKSTEP_MATCH(.batch = &ping_pong_batch), .describe = describe

static const workload variants[] = {
    {SHAPE("cpu-echo-1x64", "CPU per echo on one connection", 1, 64, up_to_256, 12), PING_PONG,
     .regulars = OURS "," FEW_PEERS},
    {SHAPE("cpu-echo-32x64", "CPU per echo on a few connections", 32, 64, up_to_256, 12), PING_PONG,
     .regulars = OURS "," FEW_PEERS},
    {SHAPE("cpu-echo-2000x64", "CPU per echo on many connections", 2000, 64, at_2000, 90),
     PING_PONG, .regulars = OURS "," FEW_PEERS},
    {SHAPE("cpu-echo-10000x64", "CPU per echo on very many connections", 10000, 64, at_10000, 240),
     PING_PONG, .regulars = OURS "," ALL_PEERS},
    {SHAPE("cpu-echo-64x8k", "CPU per echo of a medium message", 64, 8192, at_8k, 20), PING_PONG,
     .regulars = OURS "," FEW_PEERS},
    {SHAPE("cpu-stream", "CPU per message of bulk data", 4, 65536, behind_none, 20),
     LOCKSTEP_MATCH(.batch = &stream_batch), .describe = stream_describe,
     .regulars = "handlers-uring,handlers-epoll," ALL_PEERS},
    {SHAPE("cpu-churn", "CPU to accept, echo once and close", 32, 64, behind_none, 20),
     LOCKSTEP_MATCH(.batch = &churn_batch), .describe = describe,
     .regulars = "handlers-uring,handlers-epoll," ALL_PEERS},
    {
        .name = "cpu-pipeline",
        .summary = "CPU per pipelined message, with one write for each reply",
        .contestants = reply_writers,
        .regulars = "handlers-uring,handlers-epoll,lib*,asio-*",
        .targets = (const target[]){BEHIND_NO_LIBRARY, {0}},
        .seconds = 15,
        .connections = 16,
        .describe = stream_describe,
        LOCKSTEP_MATCH(.batch = &stream_batch, .write_each_reply = true),
    },
    {
        .name = "cpu-check",
        .summary = "whether the lockstep method sees a planted cost of 2%",
        .contestants = surcharged,
        .targets = sees_the_surcharge,
        .seconds = 15,
        PING_PONG,
    },
    {0},
};

const workload cpu_echo_workload = {
    SHAPE("cpu-echo", "CPU per echo", 256, 64, up_to_256, 60),
    PING_PONG,
    .regulars = OURS "," ALL_PEERS ",thread-per-client",
    .variants = variants,
};
