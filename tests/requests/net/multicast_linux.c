/* Multicast. Each test first moves to a network namespace of its own, so no packet leaves it. */
#include "datagrams.h"
#include "support/posix.h"

#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/socket.h>

typedef struct link_request {
    struct nlmsghdr header;
    struct ifinfomsg link;
    struct rtattr info, kind;
    char name[8];
} link_request;

typedef struct address_request {
    struct nlmsghdr header;
    struct ifaddrmsg address;
    struct rtattr local;
    unsigned char bytes[16];
} address_request;

static bool configure(struct nlmsghdr *request, size_t size, uint16_t type) {
    *request = (struct nlmsghdr){.nlmsg_len = (uint32_t)size,
                                 .nlmsg_type = type,
                                 .nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | NLM_F_CREATE};
    struct {
        struct nlmsghdr header;
        struct nlmsgerr body;
    } reply;
    int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
    bool done = send(fd, request, size, 0) > 0 && recv(fd, &reply, sizeof reply, 0) > 0 &&
                !reply.body.error;
    close(fd);
    return done;
}

static uint32_t bring_up(const char *name) {
    link_request up = {.link = {.ifi_index = (int)if_nametoindex(name),
                                .ifi_flags = IFF_UP,
                                .ifi_change = IFF_UP}};
    CHECK(configure(&up.header, offsetof(link_request, info), RTM_SETLINK));
    return (uint32_t)up.link.ifi_index;
}

static bool add_address(uint32_t index, uint8_t family, const void *bytes, size_t size) {
    address_request add = {.address = {family, 24, IFA_F_NODAD, RT_SCOPE_UNIVERSE, index},
                           .local = {(uint16_t)RTA_LENGTH(size), IFA_LOCAL}};
    memcpy(add.bytes, bytes, size);
    return configure(&add.header, offsetof(address_request, bytes) + size, RTM_NEWADDR);
}

/* Gives the index of an interface with the addresses 192.0.2.1/24 and, if asked, fd00::1. Loopback
 * would not do: it has no IPv6 multicast, and hears itself whatever a socket asks for. */
static uint32_t enter_namespace(bool with_ipv6) {
    if (unshare(CLONE_NEWNET) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0)
        SKIP("this process may not make a network namespace");
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    bool is_emulated = setsockopt(fd, IPPROTO_IP, IP_MULTICAST_ALL, &(int){0}, sizeof(int)) != 0;
    close(fd);
    if (is_emulated)
        SKIP("the multicast options are missing, as under qemu-user");
    link_request pair = {.info = {RTA_LENGTH(RTA_LENGTH(sizeof pair.name)), IFLA_LINKINFO},
                         .kind = {RTA_LENGTH(sizeof pair.name), IFLA_INFO_KIND},
                         .name = "veth"};
    if (!configure(&pair.header, sizeof pair, RTM_NEWLINK))
        SKIP("this kernel cannot make a veth pair");
    bring_up("lo");
    bring_up("veth1");
    uint32_t index = bring_up("veth0");
    CHECK(add_address(index, AF_INET, (uint8_t[]){192, 0, 2, 1}, 4));
    if (with_ipv6 && !add_address(index, AF_INET6, (uint8_t[16]){0xfd, [15] = 1}, 16))
        SKIP("this kernel has no IPv6");
    return index;
}

static pro_handle *member_socket(pro_loop *loop, const char *wildcard) {
    pro_handle *socket = bind_to(loop, wildcard, true);
    CHECK_OK(pro_socket_set(socket, PRO_SOCKET_DATAGRAM_INFO, 1));
    return socket;
}

/* The kernel adds the local route of an IPv6 address in the background. Until then a datagram to
 * that address goes out on the link, and is lost. */
static void wait_for_ipv6_address(pro_loop *loop) {
    pro_handle *socket = bind_to(loop, "[::]:0", true);
    pro_address own = at_port_of("[fd00::1]", socket);
    pro_request steps[] = {pro_send_to(socket, "x", 1, &own), pro_ready(socket, PRO_READABLE)};
    WAIT_UNTIL(!pro_block_on(loop, pro_timeout(pro_sequence(steps, NULL, 2), 5 * MS)).error);
}

/* IPv6 gets its multicast route a moment after the link comes up. */
static void send_when_routed(pro_handle *sender, const char *text, pro_datagram_info to) {
    pro_result sent;
    WAIT_UNTIL((sent = send_run(sender, text, strlen(text), to)).error != PRO_EUNREACH);
    CHECK_OK(sent);
}

/* A unicast that is sent after the multicast arrives first, so the multicast never will. */
static void expect_unheard(pro_handle *sender, pro_datagram_info to, pro_handle *member) {
    CHECK_OK(send_run(sender, "unheard", 7, to));
    bool is_ipv4 = pro_address_family(&to.peer) == PRO_FAMILY_IPV4;
    to.peer = at_port_of(is_ipv4 ? "127.0.0.1" : "[::1]", member);
    CHECK_OK(send_run(sender, "marker", 6, to));
    expect_datagram(member, "marker", 6);
}

/* `hosts` are two groups, and how the member sees the first. */
static void check_groups(const char *wildcard, const char *const hosts[3]) {
    bool is_ipv6 = *hosts[0] == '[';
    uint32_t index = enter_namespace(is_ipv6);
    pro_loop *loop = test_loop(NULL);
    if (is_ipv6)
        wait_for_ipv6_address(loop);
    pro_handle *member = member_socket(loop, wildcard), *other = member_socket(loop, wildcard);
    pro_handle *sender = bind_to(loop, is_ipv6 ? "[::]:0" : "0.0.0.0:0", true);
    pro_datagram_info to = {.peer = at_port_of(hosts[0], member), .interface_index = index};
    pro_datagram_info to_other = {.peer = at_port_of(hosts[1], member), .interface_index = index};

    CHECK_ERROR(pro_socket_leave(member, &to.peer, index), PRO_EADDRNOTAVAIL);
    CHECK_ERROR(pro_socket_join(member, &to.peer, index + 100), PRO_ENODEV);
    CHECK_OK(pro_socket_join(member, &to.peer, index));
    CHECK_ERROR(pro_socket_join(member, &to.peer, index), PRO_EADDRINUSE);
    send_when_routed(sender, "hello", to);
    pro_datagram_info info = expect_datagram(member, "hello", 5);
    expect_address(info.local, address_with(hosts[2], 0));
    CHECK_EQ(info.interface_index, index);
    CHECK_OK(send_run(member, "reply", 5, info));
    expect_datagram(sender, "reply", 5);

    to.segment_size = 2;
    CHECK_OK(send_run(sender, "abcde", 5, to));
    expect_segments(member, "abcde", 5, 2);
    to.segment_size = 0;

    CHECK_OK(pro_socket_join(other, &to_other.peer, index));
    expect_unheard(sender, to_other, member);
    CHECK_OK(pro_socket_set(sender, PRO_SOCKET_MULTICAST_LOOP, 0));
    expect_unheard(sender, to, member);
    CHECK_OK(pro_socket_set(sender, PRO_SOCKET_MULTICAST_LOOP, 1));
    CHECK_OK(pro_socket_leave(member, &to.peer, index));
    expect_unheard(sender, to, member);

    int hops;
    CHECK_OK(pro_socket_get(sender, PRO_SOCKET_MULTICAST_HOP_LIMIT, &hops));
    CHECK_EQ(hops, 1);
    CHECK_OK(pro_socket_set(sender, PRO_SOCKET_MULTICAST_HOP_LIMIT, 255));
    CHECK_EQ(getsockopt((int)pro_handle_fd(sender), is_ipv6 ? IPPROTO_IPV6 : IPPROTO_IP,
                        is_ipv6 ? IPV6_MULTICAST_HOPS : IP_MULTICAST_TTL, &hops,
                        &(socklen_t){sizeof hops}),
             0);
    CHECK_EQ(hops, 255);
}

BARE_TEST(multicast, an_ipv4_socket_hears_only_its_own_groups) {
    check_groups("0.0.0.0:0", (const char *const[]){"239.1.1.1", "239.1.1.2", "239.1.1.1"});
}

BARE_TEST(multicast, so_does_an_ipv6_socket) {
    check_groups("[::]:0", (const char *const[]){"[ff05::1:1]", "[ff05::1:2]", "[ff05::1:1]"});
}

BARE_TEST(multicast, a_dual_stack_socket_joins_ipv4_groups) {
    check_groups("[::]:0", (const char *const[]){"239.1.1.1", "239.1.1.2", "[::ffff:239.1.1.1]"});
}

BARE_TEST(multicast, joining_stops_at_the_kernels_limit) {
    uint32_t index = enter_namespace(false);
    pro_loop *loop = test_loop(NULL);
    pro_handle *member = member_socket(loop, "0.0.0.0:0");
    pro_address group = address_with("[ff05::1]", 0);
    CHECK_ERROR(pro_socket_join(member, &group, index), PRO_EAFNOSUPPORT);
    int error = 0;
    for (int i = 1; !error && i < 255; i++) {
        char host[32];
        (void)snprintf(host, sizeof host, "239.1.1.%d", i);
        group = address_with(host, 0);
        error = pro_socket_join(member, &group, index);
    }
    CHECK_ERROR(error, PRO_ENOMEM);
    CHECK_ERROR(pro_socket_join(tcp_listener(loop), &group, index), PRO_EINVAL);
}

BARE_TEST(multicast, a_broadcast_is_answered_from_the_interfaces_address) {
    enter_namespace(false);
    pro_loop *loop = test_loop(NULL);
    pro_handle *server = member_socket(loop, "0.0.0.0:0");
    pro_handle *client = bind_to(loop, "0.0.0.0:0", true);
    CHECK_OK(pro_socket_set(client, PRO_SOCKET_BROADCAST, 1));
    CHECK_OK(
        send_run(client, "who", 3, (pro_datagram_info){.peer = at_port_of("192.0.2.255", server)}));
    pro_datagram_info info = expect_datagram(server, "who", 3);
    expect_address(info.local, address_with("192.0.2.1", 0));
    CHECK_OK(send_run(server, "me", 2, info));
    expect_datagram(client, "me", 2);
}

/* The link's MTU is 1,500 bytes, and the kernel does not offload segments that need fragmenting. */
BARE_TEST(multicast, segments_larger_than_the_link_takes_go_singly) {
    uint32_t index = enter_namespace(false);
    pro_loop *loop = test_loop(NULL);
    pro_handle *member = member_socket(loop, "0.0.0.0:0");
    pro_datagram_info to = {
        .peer = at_port_of("239.1.1.1", member), .interface_index = index, .segment_size = 3000};
    CHECK_OK(pro_socket_join(member, &to.peer, index));
    const char *data = test_pattern(10000);
    CHECK_BYTES(send_run(bind_to(loop, "0.0.0.0:0", true), data, 10000, to), 10000);
    expect_segments(member, data, 10000, 3000);
}
