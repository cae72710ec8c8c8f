/* One connection on two cores, with a loop that spins before it sleeps. */
#include "echo/match.h"
#include "echo/servers.h"
#include "workloads/workloads.h"

#define SPINNING(on)                                                                               \
    (&(const server_program){                                                                      \
        .path = "echo-handlers", .backend = (on), .variable = {"PROACTOR_SPIN_US", "200"}})

static const contestant servers[] = {
    {"handlers-uring-spin", SPINNING("uring")},
    {"handlers-epoll-spin", SPINNING("epoll")},
    {"handlers-uring", ON_BACKEND("echo-handlers", "uring")},
    {"libuv", PEER("bench/echo_libuv", "libuv")},
    {0},
};

const workload spin_workload = {
    .name = "spin",
    .summary = "ping-pong on one connection, with PROACTOR_SPIN_US=200",
    .contestants = servers,
    .targets = (const target[]){{"handlers-uring-spin", RATE, AT_LEAST, 2.5, {"libuv"}}, {0}},
    .connections = 1,
    .describe = match_describe,
    RATE_MATCH(.load = &ping_pong_load),
};
