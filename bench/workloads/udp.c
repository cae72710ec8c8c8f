/* Echoing datagrams. */
#include "echo/match.h"
#include "echo/servers.h"
#include "workloads/workloads.h"

#include <stdio.h>

static const contestant servers[] = {
    {"handlers-uring", ON_BACKEND("bench/udp_proactor", "uring")},
    {"handlers-epoll", ON_BACKEND("bench/udp_proactor", "epoll")},
    {"recvmmsg", PEER("bench/udp_recvmmsg", NULL)},
    {"libuv", PEER("bench/udp_libuv", "libuv")},
    {"libevent", PEER("bench/udp_libevent", "libevent")},
    {"asio-epoll", PEER("bench/echo_asio_epoll", "Asio")},
    {"asio-uring", PEER("bench/echo_asio_uring", "Asio and liburing")},
    {0},
};

static void describe(const settings *options) {
    printf("%d datagrams of %d bytes in flight, on one socket\n", options->connections,
           options->message_size);
}

const workload udp_workload = {
    .name = "udp",
    .summary = "UDP echo",
    .contestants = servers,
    .targets = (const target[]){KEEPS_UP(RATE, NOT_BELOW), {0}},
    .connections = MAX_DATAGRAMS,
    .describe = describe,
    RATE_MATCH(.load = &datagram_load),
};
