/* Requests that arrive at a fixed rate, timed from when each was due. */
#include "echo/match.h"
#include "echo/servers.h"
#include "workloads/workloads.h"

#define PACED(job_)                                                                                \
    .metrics = latency_metrics, .targets = targets, .connections = 64, .seconds = 12,              \
    .describe = match_describe, MATCH(.load = &paced_load, .job = (job_))

static const target targets[] = {
    KEEPS_UP(LATENCY_P50, NOT_ABOVE),
    KEEPS_UP(LATENCY_P99, NOT_ABOVE),
    {0},
};

static const workload variants[] = {
    {
        .name = "latency-disk",
        .summary = "latency at a fixed rate, when one request in 16 reads an uncached block",
        .contestants = job_servers,
        .regulars = "handlers-*,libuv,thread-per-client,reactor",
        .rate = 30000,
        PACED(JOB_READ),
    },
    {0},
};

const workload latency_workload = {
    .name = "latency",
    .summary = "echo latency at a fixed rate",
    .contestants = echo_servers,
    .regulars = "handlers-uring,handlers-epoll,libuv,libevent,asio-*",
    .rate = 50000,
    .variants = variants,
    PACED(JOB_NONE),
};
