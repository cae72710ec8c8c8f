/* Ping-pong in which some requests are slow, which is where the server models differ most. */
#include "echo/match.h"
#include "echo/servers.h"
#include "workloads/workloads.h"

#define MIXED(name_, summary_, job_)                                                               \
    .name = (name_), .summary = (summary_), .contestants = job_servers, .targets = targets,        \
    .regulars = "handlers-*,libuv,thread-per-client,reactor*", .connections = 64,                  \
    .describe = match_describe, RATE_MATCH(.load = &ping_pong_load, .job = (job_))

static const target targets[] = {KEEPS_UP(RATE, NOT_BELOW), {0}};

static const workload variants[] = {
    {MIXED("mixed-disk", "ping-pong in which one request in 16 reads an uncached block", JOB_READ)},
    {0},
};

const workload mixed_workload = {
    MIXED("mixed-cpu", "ping-pong in which one request in 16 computes", JOB_COMPUTE),
    .variants = variants,
};
