/* Options on an IPv6 socket that also carries IPv4. */
#include "datagrams.h"
#include "support/posix.h"

#include <netinet/in.h>
#include <sys/socket.h>

/* Sends a datagram to `host`, and gives the hop limit that it arrives with. */
static int hops_on_arrival(pro_handle *sender, const char *host, pro_handle *receiver) {
    pro_loop *loop = pro_handle_loop(sender);
    int fd = (int)pro_handle_fd(receiver), hops;
    pro_address to = address_of(receiver);
    if (pro_address_family(&to) == PRO_FAMILY_IPV4)
        CHECK_EQ(setsockopt(fd, IPPROTO_IP, IP_RECVTTL, &(int){1}, sizeof(int)), 0);
    else
        CHECK_EQ(setsockopt(fd, IPPROTO_IPV6, IPV6_RECVHOPLIMIT, &(int){1}, sizeof(int)), 0);
    to = at_port_of(host, receiver);
    CHECK_OK(pro_block_on(loop, pro_send_to(sender, "x", 1, &to)));
    CHECK_OK(pro_block_on(loop, pro_ready(receiver, PRO_READABLE)));

    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof hops)];
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    CHECK_EQ(recvmsg(fd, &message, 0), 1);
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    CHECK(header);
    memcpy(&hops, CMSG_DATA(header), sizeof hops);
    return hops;
}

TEST(dual_stack, the_hop_limit_reaches_datagrams_of_both_families) {
    pro_handle *ipv4 = bind_to(loop, "127.0.0.1:0", true), *ipv6 = bind_to(loop, "[::1]:0", true);
    pro_handle *sender = bind_to(loop, "[::]:0", true);
    CHECK_OK(pro_socket_set(sender, PRO_SOCKET_HOP_LIMIT, 7));
    CHECK_EQ(hops_on_arrival(sender, "[::1]", ipv6), 7);
    CHECK_EQ(hops_on_arrival(sender, "[::ffff:127.0.0.1]", ipv4), 7);
    CHECK_ERROR(pro_socket_set(sender, PRO_SOCKET_HOP_LIMIT, 256), PRO_EINVAL);
    CHECK_EQ(hops_on_arrival(sender, "[::ffff:127.0.0.1]", ipv4), 7);
    CHECK_OK(pro_socket_set(sender, PRO_SOCKET_HOP_LIMIT, 0));
    CHECK_EQ(hops_on_arrival(sender, "[::ffff:127.0.0.1]", ipv4), 1);
}

TEST(dual_stack, an_ipv4_connection_inherits_every_option_of_its_listener) {
    pro_handle *listener = bind_to(loop, "[::ffff:127.0.0.1]:0", false);
    pro_socket_option options[] = {PRO_SOCKET_NO_DELAY, PRO_SOCKET_KEEP_ALIVE_SECONDS,
                                   PRO_SOCKET_SEND_BUFFER_SIZE, PRO_SOCKET_RECEIVE_BUFFER_SIZE,
                                   PRO_SOCKET_HOP_LIMIT};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        CHECK_OK(pro_socket_set(listener, options[i], 9));
    pro_address to = at_port_of("127.0.0.1", listener);
    open_handle(loop, pro_connect_to(&to, NULL));
    pro_handle *accepted = open_handle(loop, pro_accept(listener));
    int expected, found;
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        CHECK_OK(pro_socket_get(listener, options[i], &expected));
        CHECK_OK(pro_socket_get(accepted, options[i], &found));
        CHECK_EQ(found, expected);
    }
    int fd = (int)pro_handle_fd(accepted);
    CHECK_EQ(getsockopt(fd, IPPROTO_IP, IP_TTL, &found, &(socklen_t){sizeof found}), 0);
    CHECK_EQ(found, 9);
}
