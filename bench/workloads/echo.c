/* The rate of TCP ping-pong on two cores, from one connection to many and from small messages to
 * large. */
#include "echo/match.h"
#include "echo/servers.h"
#include "workloads/workloads.h"

#include <stdio.h>

static const target headline_targets[] = {
    KEEPS_UP(RATE, NOT_BELOW),
    {"handlers-uring", SYSTEM_CALLS, AT_MOST, 0.05, {0}},
    {"handlers-uring", ALLOCATIONS, AT_MOST, 0, {0}},
    {0},
};

static const target targets[] = {KEEPS_UP(RATE, NOT_BELOW), {0}};

static void describe_sparse(const settings *options) {
    printf("%d idle connections beside ", IDLE_CONNECTIONS);
    match_describe(options);
}

#define SHAPE(name_, summary_, connections_, size, ...)                                            \
    {                                                                                              \
        .name = (name_), .summary = (summary_), .connections = (connections_),                     \
        .message_size = (size), .contestants = echo_servers, .targets = targets, __VA_ARGS__       \
    }
#define PING_PONG RATE_MATCH(.load = &ping_pong_load), .describe = match_describe

static const workload shapes[] = {
    SHAPE("echo-1x64", "ping-pong on one connection, with nothing to batch", 1, 64, PING_PONG,
          .regulars = ECHO_REGULARS ",iterative"),
    SHAPE("echo-16x64", "ping-pong on a few connections", 16, 64, PING_PONG,
          .regulars = ECHO_REGULARS),
    SHAPE("echo-10000x64", "ping-pong on very many connections", 10000, 64,
          MATCH(.load = &ping_pong_load), .metrics = rate_metrics, .describe = match_describe,
          .inspect = match_inspect, .regulars = ECHO_REGULARS, .seconds = 16, .usual_rounds = 13),
    SHAPE("echo-64x8k", "ping-pong with medium messages", 64, 8192, PING_PONG,
          .regulars = ECHO_REGULARS),
    SHAPE("echo-1x64k", "ping-pong with large messages on one connection", 1, 65536, PING_PONG,
          .regulars = ECHO_REGULARS),
    SHAPE("echo-16x64k", "ping-pong with large messages", 16, 65536, PING_PONG,
          .regulars = ECHO_REGULARS),
    SHAPE("sparse", "ping-pong on a few connections among many idle ones", 16, 64,
          RATE_MATCH(.load = &sparse_load), .describe = describe_sparse,
          .regulars = "handlers-*,libuv,libevent,asio-*"),
    {0},
};

const workload echo_workload = {
    .name = "echo",
    .summary = "TCP ping-pong on loopback",
    .contestants = echo_servers,
    .targets = headline_targets,
    .seconds = 42,
    .variants = shapes,
    PING_PONG,
};
