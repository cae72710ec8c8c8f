/* UDP echo on libuv, receiving through recvmmsg and replying with uv_udp_try_send. */
#include "peer.h"

#include <uv.h>

static void lend_buffer(uv_handle_t *socket, size_t suggested, uv_buf_t *buffer) {
    static char shared[20 * 64 * 1024]; /* libuv's largest batch, at 64 KiB for each datagram */
    (void)socket, (void)suggested;
    *buffer = uv_buf_init(shared, sizeof shared);
}

static void on_datagram(uv_udp_t *socket, ssize_t size, const uv_buf_t *buffer,
                        const struct sockaddr *sender, unsigned flags) {
    (void)flags;
    peer_check((int)size, "receive");
    if (sender) /* loopback takes a datagram at once, so the socket is never full */
        peer_check(uv_udp_try_send(socket, &(uv_buf_t){buffer->base, (size_t)size}, 1, sender),
                   "uv_udp_try_send");
}

int main(void) {
    int bound = peer_bind_datagrams();
    uv_udp_t socket;
    peer_check(uv_udp_init_ex(uv_default_loop(), &socket, AF_UNSPEC | UV_UDP_RECVMMSG), "init");
    peer_check(uv_udp_open(&socket, bound), "uv_udp_open");
    peer_check(uv_udp_recv_start(&socket, lend_buffer, on_datagram), "uv_udp_recv_start");
    peer_announce(bound, "libuv", uv_version_string());
    return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
