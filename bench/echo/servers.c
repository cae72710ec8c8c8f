#include "servers.h"

#include "harness/server.h"

#define SAMPLE(program, on) (&(const server_program){.path = (program), .backend = (on)})
#define PEER(program, library) (&(const server_program){.path = (program), .needs = (library)})

const contestant echo_servers[] = {
    {"handlers-uring", SAMPLE("echo-handlers", "uring")},
    {"handlers-epoll", SAMPLE("echo-handlers", "epoll")},
    {"handlers-poll", SAMPLE("echo-handlers", "poll")},
    {"futures-uring", SAMPLE("echo-futures", "uring")},
    {"fibers-uring", SAMPLE("echo-fibers", "uring")},
    {"liburing-multishot", PEER("bench/echo_liburing_multishot", "liburing")},
    {"liburing-oneshot", PEER("bench/echo_liburing_oneshot", "liburing")},
    {"epoll", PEER("bench/echo_epoll", NULL)},
    {"libuv", PEER("bench/echo_libuv", "libuv")},
    {0},
};
