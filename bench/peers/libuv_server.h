/* What the TCP servers on libuv share. */
#ifndef BENCH_LIBUV_SERVER_H
#define BENCH_LIBUV_SERVER_H

#include "peer.h"

#include <uv.h>

static inline int serve_on_libuv(uv_connection_cb on_connection) {
    int socket = peer_listen();
    uv_tcp_t listener;
    peer_check(uv_tcp_init(uv_default_loop(), &listener), "uv_tcp_init");
    peer_check(uv_tcp_open(&listener, socket), "uv_tcp_open");
    peer_check(uv_listen((uv_stream_t *)&listener, SOMAXCONN, on_connection), "uv_listen");
    peer_announce(socket, "libuv", uv_version_string());
    return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

#endif
