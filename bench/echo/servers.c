#include "servers.h"

const contestant echo_servers[] = {
    {"handlers-uring", ON_BACKEND("echo-handlers", "uring")},
    {"handlers-epoll", ON_BACKEND("echo-handlers", "epoll")},
    {"handlers-poll", ON_BACKEND("echo-handlers", "poll")},
    {"futures-uring", ON_BACKEND("echo-futures", "uring")},
    {"futures-epoll", ON_BACKEND("echo-futures", "epoll")},
    {"futures-poll", ON_BACKEND("echo-futures", "poll")},
    {"fibers-uring", ON_BACKEND("echo-fibers", "uring")},
    {"fibers-epoll", ON_BACKEND("echo-fibers", "epoll")},
    {"fibers-poll", ON_BACKEND("echo-fibers", "poll")},
    {"liburing-multishot", PEER("bench/echo_liburing_multishot", "liburing")},
    {"liburing-poll", PEER("bench/echo_liburing_poll", "liburing")},
    {"liburing-oneshot", PEER("bench/echo_liburing_oneshot", "liburing")},
    {"epoll", PEER("bench/echo_epoll", NULL)},
    {"libuv", PEER("bench/echo_libuv", "libuv")},
    {"libevent", PEER("bench/echo_libevent", "libevent")},
    {"libevent-buffered", PEER("bench/echo_libevent_buffered", "libevent")},
    {"asio-epoll", PEER("bench/echo_asio_epoll", "Asio")},
    {"asio-uring", PEER("bench/echo_asio_uring", "Asio and liburing")},
    {"iterative", &(const server_program){.path = "bench/model_iterative", .iterative = true}},
    {"thread-per-client", PEER("bench/model_thread_per_client", NULL)},
    {"reactor", PEER("bench/model_reactor", NULL)},
    {"reactor-pool", PEER("bench/model_reactor_pool", NULL)},
    {"multi-reactor", PEER("bench/model_multi_reactor", NULL)},
    {"proactor", ON_BACKEND("bench/model_proactor", "uring")},
    {"proactor-per-core", ON_BACKEND("bench/model_proactor_per_core", "uring")},
    {0},
};

const contestant reply_writers[] = {
    {"handlers-uring", ON_BACKEND("bench/pipeline_proactor", "uring")},
    {"handlers-epoll", ON_BACKEND("bench/pipeline_proactor", "epoll")},
    {"handlers-poll", ON_BACKEND("bench/pipeline_proactor", "poll")},
    {"libuv", PEER("bench/echo_libuv", "libuv")},
    {"libevent-buffered", PEER("bench/echo_libevent_buffered", "libevent")},
    {"asio-epoll", PEER("bench/echo_asio_epoll", "Asio")},
    {"asio-uring", PEER("bench/echo_asio_uring", "Asio and liburing")},
    {0},
};

const contestant job_servers[] = {
    {"handlers-uring", ON_BACKEND("bench/model_proactor", "uring")},
    {"handlers-epoll", ON_BACKEND("bench/model_proactor", "epoll")},
    {"libuv", PEER("bench/job_libuv", "libuv")},
    {"thread-per-client", PEER("bench/model_thread_per_client", NULL)},
    {"reactor", PEER("bench/model_reactor", NULL)},
    {"reactor-pool", PEER("bench/model_reactor_pool", NULL)},
    {"multi-reactor", PEER("bench/model_multi_reactor", NULL)},
    {"proactor-per-core", ON_BACKEND("bench/model_proactor_per_core", "uring")},
    {0},
};
