/* What the tests of datagram sockets share. */
#ifndef TESTS_REQUESTS_NET_DATAGRAMS_H
#define TESTS_REQUESTS_NET_DATAGRAMS_H

#include "support/common.h"

#include <stdio.h>

static inline pro_handle *bind_to(pro_loop *loop, const char *address, bool datagram) {
    pro_result bound =
        pro_block_on(loop, pro_listen(address, &(pro_socket_options){.datagram = datagram}));
    if (*address == '[' && (bound.error == PRO_EAFNOSUPPORT || bound.error == PRO_EADDRNOTAVAIL))
        SKIP("this machine has no IPv6 loopback");
    CHECK_OK(bound);
    return keep(bound.handle);
}

static inline pro_address address_with(const char *host, unsigned port) {
    pro_address address;
    char text[PRO_ADDRESS_TEXT_SIZE];
    (void)snprintf(text, sizeof text, "%s:%u", host, port);
    CHECK_OK(pro_address_parse(&address, text));
    return address;
}

static inline pro_address at_port_of(const char *host, const pro_handle *socket) {
    pro_address address = address_of(socket);
    return address_with(host, pro_address_port(&address));
}

static inline void expect_address(pro_address actual, pro_address expected) {
    char texts[2][PRO_ADDRESS_TEXT_SIZE];
    CHECK_TEXT(pro_address_format(&actual, texts[0]), pro_address_format(&expected, texts[1]));
}

static inline pro_result send_run(pro_handle *socket, const void *data, size_t size,
                                  pro_datagram_info info) {
    return pro_block_on(pro_handle_loop(socket), pro_send_datagrams(socket, data, size, &info));
}

/* Receives once, which must give exactly `data`. */
static inline pro_datagram_info expect_datagram(pro_handle *socket, const void *data, size_t size) {
    static char room[PRO_DATAGRAM_ROOM];
    pro_datagram_info info;
    memset(&info, 0xff, sizeof info);
    pro_request receive = pro_recv_datagrams(socket, room, sizeof room, &info);
    CHECK_BYTES(pro_block_on(pro_handle_loop(socket), pro_timeout(receive, 30 * PRO_SECOND)), size);
    CHECK_MEMORY(room, data, size);
    return info;
}

/* Receives `data` as single datagrams. */
static inline void expect_segments(pro_handle *socket, const char *data, size_t size,
                                   size_t segment_size) {
    for (size_t at = 0; at < size; at += segment_size) {
        size_t expected = size - at < segment_size ? size - at : segment_size;
        CHECK_EQ(expect_datagram(socket, data + at, expected).segment_size, 0);
    }
}

#endif
