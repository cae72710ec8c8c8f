/* A new connection for every request. */
#include "echo/match.h"
#include "echo/servers.h"
#include "workloads/workloads.h"

#include <stdio.h>

static void describe(const settings *options) {
    printf("%d connections at a time, each for one message of %d bytes\n", options->connections,
           options->message_size);
}

const workload churn_workload = {
    .name = "churn",
    .summary = "accept, echo once and close",
    .contestants = echo_servers,
    .regulars = ECHO_REGULARS ",iterative,thread-per-client",
    .targets = (const target[]){KEEPS_UP(RATE, NOT_BELOW), {0}},
    .connections = 32,
    .describe = describe,
    RATE_MATCH(.load = &churn_load),
};
