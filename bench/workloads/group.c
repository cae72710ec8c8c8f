/* What a request costs a group of two loops, against a group of one. */
#include "echo/match.h"
#include "harness/server.h"
#include "workloads/workloads.h"

#define GROUP(on, cpus_, ...)                                                                      \
    (&(const server_program){                                                                      \
        .path = "echo-group", .backend = (on), .cpus = (cpus_), .arguments = {__VA_ARGS__}})

static const contestant contestants[] = {
    {"one-loop", GROUP("uring", 1, "1")},
    {"two-loops", GROUP("uring", 2, "2")},
    {"two-loops-hand-off", GROUP("uring", 2, "2", "hand-off")},
    {"two-loops-one-cpu", GROUP("uring", 1, "2")},
    {"one-loop-epoll", GROUP("epoll", 1, "1")},
    {"two-loops-epoll", GROUP("epoll", 2, "2")},
    {"no-group", &(const server_program){.path = "echo-fibers", .backend = "uring", .cpus = 1}},
    {"two-processes",
     &(const server_program){
         .path = "echo-fibers", .backend = "uring", .cpus = 1, .doubled = true}},
    {0},
};

static const target targets[] = {
    {"two-loops", CPU, AT_MOST, 1.10, {"one-loop"}},
    {"two-loops-hand-off", CPU, AT_MOST, 1.10, {"one-loop"}},
    {"two-loops-one-cpu", CPU, AT_MOST, 1.10, {"one-loop"}},
    {"two-loops", CPU, AT_MOST, 1.10, {"two-processes"}},
    {"two-loops-epoll", CPU, AT_MOST, 1.10, {"one-loop-epoll"}},
    {0},
};

const workload group_workload = {
    .name = "group",
    .summary = "CPU per request with one loop and with two",
    .contestants = contestants,
    .metrics = rate_metrics,
    .targets = targets,
    .baseline = "one-loop",
    .ours = "*",
    .runs_programs = true,
    .config = &(const scenario){.load = &ping_pong_load},
    .seconds = 16,
    .usual_rounds = MANY_ROUNDS,
    .describe = match_describe,
    .start = match_start,
    .round = match_round,
    .inspect = match_inspect,
    .stop = match_stop,
};
