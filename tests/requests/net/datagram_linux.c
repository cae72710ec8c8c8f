/* Offload, the local address and the traffic class. Linux has all of 127.0.0.0/8 on loopback. */
#include "datagrams.h"
#include "support/posix.h"

#include <net/if.h>
#include <netinet/in.h>
#include <netinet/udp.h>
#include <sys/socket.h>

enum {
    SEGMENT = 1200,
    EXPEDITED = 46 << 2
};

static pro_handle *with_option(pro_handle *socket, pro_socket_option option, int value) {
    int found;
    CHECK_OK(pro_socket_set(socket, option, value));
    CHECK_OK(pro_socket_get(socket, option, &found));
    if (option == PRO_SOCKET_COALESCE && !found)
        SKIP("this build or kernel lacks UDP_GRO, or cannot report it");
    CHECK_EQ(found, value);
    return socket;
}

static pro_handle *informed_socket(pro_loop *loop, const char *address) {
    return with_option(bind_to(loop, address, true), PRO_SOCKET_DATAGRAM_INFO, 1);
}

/* Loopback hands over an offloaded run whole, so this shows both GSO and GRO at work. */
/* Asks the kernel by hand, so that a fault of the library's offload cannot cause the skip. */
static bool kernel_keeps_runs_whole(pro_loop *loop) {
    char data[2 * SEGMENT] = "";
    int sender = (int)pro_handle_fd(udp_socket(loop));
    pro_handle *receiver = udp_socket(loop);
    pro_address to = address_of(receiver);
    if (setsockopt(sender, IPPROTO_UDP, UDP_SEGMENT, &(int){SEGMENT}, sizeof(int)) ||
        setsockopt((int)pro_handle_fd(receiver), IPPROTO_UDP, UDP_GRO, &(int){1}, sizeof(int)))
        return false;
    CHECK_EQ(sendto(sender, data, sizeof data, 0, (struct sockaddr *)to.native, to.size),
             sizeof data);
    return pro_block_on(loop, pro_recv_from(receiver, data, sizeof data, NULL)).bytes ==
           sizeof data;
}

TEST(offload, a_run_stays_whole_for_a_receiver_that_coalesces) {
#ifndef PROACTOR_SYSTEM_LINUX
    SKIP("a plain POSIX build sends datagrams one by one");
#endif
    if (!kernel_keeps_runs_whole(loop))
        SKIP("this kernel splits a run on loopback even for a socket that coalesces");
    pro_handle *sender = udp_socket(loop);
    pro_handle *receiver =
        with_option(informed_socket(loop, "127.0.0.1:0"), PRO_SOCKET_COALESCE, 1);
    size_t whole = (size_t)54 * SEGMENT, rest = 2 * SEGMENT + 7;
    const char *data = test_pattern(whole + rest);
    pro_datagram_info to = {
        .peer = address_of(receiver), .segment_size = SEGMENT, .traffic_class = PRO_ECN_ECT0};
    CHECK_BYTES(send_run(sender, data, whole + rest, to), whole + rest);
    CHECK_EQ(expect_datagram(receiver, data, whole).segment_size, SEGMENT);
    pro_datagram_info info = expect_datagram(receiver, data + whole, rest);
    CHECK_EQ(info.segment_size, SEGMENT);
    CHECK_EQ(info.traffic_class, PRO_ECN_ECT0);

    CHECK_BYTES(send_run(receiver, data, rest, info), rest);
    expect_segments(sender, data, rest, SEGMENT);

    CHECK_OK(send_run(sender, data, rest, to));
    CHECK_GIVES(loop, pro_recv_datagrams(receiver, test_alloc(SEGMENT), SEGMENT, &info),
                PRO_EMSGSIZE);
}

TEST(offload, a_run_that_the_kernel_will_not_split_goes_singly) {
    pro_handle *sender = udp_socket(loop);
    pro_handle *receiver =
        with_option(informed_socket(loop, "127.0.0.1:0"), PRO_SOCKET_COALESCE, 1);
    CHECK_EQ(
        setsockopt((int)pro_handle_fd(sender), SOL_SOCKET, SO_NO_CHECK, &(int){1}, sizeof(int)), 0);
    size_t size = 70 * 100 + 1;
    const char *data = test_pattern(size);
    pro_datagram_info to = {
        .peer = address_of(receiver), .segment_size = 100, .traffic_class = EXPEDITED};
    CHECK_BYTES(send_run(sender, data, size, to), size);
    expect_segments(receiver, data, size - 1, 100);
    CHECK_EQ(expect_datagram(receiver, data + size - 1, 1).traffic_class, EXPEDITED);
}

static pro_handle *unix_receiver(pro_loop *loop) {
    char text[PRO_ADDRESS_TEXT_SIZE];
    (void)snprintf(text, sizeof text, "unix:%s", test_path("socket"));
    return bind_to(loop, text, true);
}

/* A Unix socket loses nothing, so its sender has to wait whenever the receiver is full. */
TEST(offload, a_run_waits_for_a_stalled_unix_receiver) {
    pro_handle *receiver = unix_receiver(loop);
    pro_handle *sender = adopt(loop, socket(AF_UNIX, SOCK_DGRAM, 0), PRO_ADOPT_OWN);
    const char *data = test_pattern(MIB);
    pro_datagram_info to = {.peer = address_of(receiver), .segment_size = 8000};
    pro_request send = pro_send_datagrams(sender, data, MIB, &to);
    pro_result stalled = pro_block_on(loop, pro_timeout(send, 20 * MS));
    CHECK_ERROR(stalled, PRO_ETIMEDOUT);
    CHECK_EQ(stalled.bytes % 8000, 0);
    expect_segments(receiver, data, stalled.bytes, 8000);

    probe *sending = start(loop, send);
    expect_segments(receiver, data, MIB, 8000);
    CHECK_BYTES(finish(sending), MIB);
    to.traffic_class = EXPEDITED;
    CHECK_ERROR(send_run(sender, "x", 1, to), PRO_EINVAL);
    CHECK_ERROR(pro_socket_set(receiver, PRO_SOCKET_DATAGRAM_INFO, 1), PRO_ENOTSUP);
}

/* The server is bound to `wildcard`, and sees the client's destination `host` as `seen`. */
static void check_reply(pro_loop *loop, const char *wildcard, const char *host, const char *seen) {
    pro_handle *server = informed_socket(loop, wildcard);
    pro_handle *client = informed_socket(loop, *host == '[' ? "[::1]:0" : "127.0.0.1:0");
    pro_datagram_info to = {.peer = at_port_of(host, server), .traffic_class = PRO_ECN_CE};
    CHECK_OK(send_run(client, "ask", 3, to));
    pro_datagram_info info = expect_datagram(server, "ask", 3);
    expect_address(info.local, address_with(seen, 0));
    CHECK_EQ(info.traffic_class, PRO_ECN_CE);

    info.traffic_class = EXPEDITED | PRO_ECN_ECT1;
    info.segment_size = 2;
    CHECK_OK(send_run(server, "abab", 4, info));
    for (int i = 0; i < 2; i++) {
        pro_datagram_info reply = expect_datagram(client, "ab", 2);
        expect_address(reply.peer, to.peer);
        CHECK_EQ(reply.traffic_class, EXPEDITED | PRO_ECN_ECT1);
    }

    info.traffic_class = 0;
    CHECK_OK(send_run(with_option(server, PRO_SOCKET_TRAFFIC_CLASS, PRO_ECN_ECT0), "c", 1, info));
    CHECK_EQ(expect_datagram(client, "c", 1).traffic_class, PRO_ECN_ECT0);
}

TEST(datagram_info, an_ipv4_reply_comes_from_the_address_that_was_asked) {
    check_reply(loop, "0.0.0.0:0", "127.0.0.2", "127.0.0.2");
}

TEST(datagram_info, so_does_an_ipv6_reply) {
    check_reply(loop, "[::]:0", "[::1]", "[::1]");
}

TEST(datagram_info, so_does_the_ipv4_reply_of_a_dual_stack_socket) {
    check_reply(loop, "[::]:0", "127.0.0.2", "[::ffff:127.0.0.2]");
}

TEST(datagram_info, a_wildcard_source_leaves_the_choice_to_the_socket) {
    pro_handle *receiver = bind_to(loop, "127.0.0.1:0", true);
    pro_handle *bound = bind_to(loop, "127.0.0.2:0", true);
    pro_datagram_info to = {.peer = address_of(receiver), .local = address_with("0.0.0.0", 0)};
    CHECK_OK(send_run(bound, "x", 1, to));
    expect_address(expect_datagram(receiver, "x", 1).peer, address_of(bound));

    pro_handle *dual_stack = bind_to(loop, "[::]:0", true);
    to.local = address_of(dual_stack);
    CHECK_OK(send_run(dual_stack, "y", 1, to));
    expect_address(expect_datagram(receiver, "y", 1).peer, at_port_of("127.0.0.1", dual_stack));
}

TEST(datagram_info, unix_and_ip_do_not_mix) {
    pro_handle *receiver = unix_receiver(loop), *udp = udp_socket(loop);
    pro_address name = address_of(receiver);
    pro_handle *sender =
        open_handle(loop, pro_connect_to(&name, &(pro_socket_options){.datagram = true}));
    CHECK_ERROR(send_run(sender, "x", 1, (pro_datagram_info){.traffic_class = 4}), PRO_EINVAL);
    CHECK_ERROR(send_run(sender, "x", 1, (pro_datagram_info){.local = address_of(udp)}),
                PRO_EINVAL);
    CHECK_ERROR(send_run(udp, "x", 1, (pro_datagram_info){.peer = address_of(udp), .local = name}),
                PRO_EINVAL);
    CHECK_OK(send_run(sender, "y", 1, (pro_datagram_info){0}));
    CHECK_EQ(expect_datagram(receiver, "y", 1).peer.size, 0); /* the sender has no name */
}

TEST(datagrams, a_socket_with_an_ipv6_address_cannot_reach_ipv4) {
    pro_datagram_info to = {.peer = address_of(udp_socket(loop))};
    CHECK_ERROR(send_run(bind_to(loop, "[::1]:0", true), "x", 1, to), PRO_EUNREACH);
}

TEST(datagrams, a_half_close_ends_the_sending) {
    pro_address to = address_of(udp_socket(loop));
    pro_handle *sender =
        open_handle(loop, pro_connect_to(&to, &(pro_socket_options){.datagram = true}));
    CHECK_GIVES(loop, pro_shutdown(sender), 0);
    CHECK_GIVES(loop, pro_write(sender, "x", 1), PRO_EPIPE);
}

TEST(datagram_info, names_the_interface_in_both_families) {
    const char *const hosts[] = {"127.0.0.1:0", "[::1]:0"};
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        pro_handle *socket = informed_socket(loop, hosts[i]);
        CHECK_OK(send_run(socket, "x", 1, (pro_datagram_info){.peer = address_of(socket)}));
        CHECK_EQ(expect_datagram(socket, "x", 1).interface_index, if_nametoindex("lo"));
    }
}

TEST(datagram_info, each_datagram_of_a_batch_has_its_own) {
    enum {
        COUNT = 50,
        BAD = 20
    };
    pro_handle *sender = bind_to(loop, "0.0.0.0:0", true);
    pro_handle *receiver = informed_socket(loop, "127.0.0.1:0");
    const char *sources[] = {"127.0.0.2", "127.0.0.3"};
    pro_datagram_info *infos = test_alloc(COUNT * sizeof *infos);
    probe *sends[COUNT], *last = NULL;
    for (int i = 0; i < COUNT; i++) {
        pro_datagram_info to = {.peer = address_of(receiver),
                                .local = address_with(i == BAD ? "[::1]" : sources[i % 2], 0),
                                .traffic_class = (uint8_t)(i + 1)};
        sends[i] = start(loop, pro_send_datagrams(sender, "x", 1, &to));
    }
    for (int i = 0; i < COUNT; i++)
        CHECK_ERROR(finish(sends[i]), i == BAD ? PRO_EINVAL : 0);
    for (int i = 0; i < COUNT; i++)
        if (i != BAD)
            last = start(loop, pro_recv_datagrams(receiver, test_alloc(1), 1, &infos[i]));
    CHECK_OK(finish(last));
    for (int i = 0; i < COUNT; i++) {
        if (i == BAD)
            continue;
        expect_address(infos[i].peer, at_port_of(sources[i % 2], sender));
        CHECK_EQ(infos[i].traffic_class, i + 1);
    }
}
