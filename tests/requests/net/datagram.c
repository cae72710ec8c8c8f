/* Runs of datagrams, on every system. */
#include "datagrams.h"

TEST(datagrams, a_run_arrives_as_datagrams_of_its_segment_size) {
    pro_handle *sender = udp_socket(loop), *receiver = udp_socket(loop);
    const char *data = test_pattern(16000);
    const size_t cases[][2] = {{6000, 1200}, {6001, 1200}, {1200, 1200},
                               {5, 1200},    {70, 1},      {16000, 8000}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t size = cases[i][0];
        pro_datagram_info info = {.peer = address_of(receiver),
                                  .segment_size = (uint32_t)cases[i][1]};
        CHECK_BYTES(send_run(sender, data, size, info), size);
        expect_segments(receiver, data, size, info.segment_size);
    }
}

TEST(datagrams, without_a_segment_size_the_data_is_one_datagram) {
    pro_handle *sender = udp_socket(loop), *receiver = udp_socket(loop);
    const char *data = test_pattern(70000);
    pro_datagram_info to = {.peer = address_of(receiver)};
    for (size_t size = 0; size <= 5000; size += 5000) {
        CHECK_BYTES(send_run(sender, data, size, to), size);
        pro_datagram_info info = expect_datagram(receiver, data, size);
        expect_address(info.peer, address_of(sender));
        CHECK(!info.local.size && !info.interface_index && !info.traffic_class);
    }
    CHECK_ERROR(send_run(sender, data, 70000, to), PRO_EMSGSIZE);
    to.segment_size = 66000;
    CHECK_ERROR(send_run(sender, data, 70000, to), PRO_EMSGSIZE);
}

TEST(datagrams, a_connected_socket_needs_no_peer) {
    pro_handle *receiver = udp_socket(loop);
    pro_address address = address_of(receiver);
    pro_handle *sender =
        open_handle(loop, pro_connect_to(&address, &(pro_socket_options){.datagram = true}));
    CHECK_BYTES(send_run(sender, "abcde", 5, (pro_datagram_info){.segment_size = 2}), 5);
    expect_segments(receiver, "abcde", 5, 2);
    SKIP_UNDER_WINE("gives EINVAL for a send without a destination");
    CHECK_ERROR(send_run(receiver, "x", 1, (pro_datagram_info){0}), PRO_ENOTCONN);
}

TEST(datagrams, queued_sends_and_receives_keep_their_order) {
    enum {
        SENDS = 40,
        RUN_EVERY = 7
    };
    pro_handle *sender = udp_socket(loop), *receiver = udp_socket(loop);
    const char *data = test_pattern(KIB);
    size_t sent = 0;
    for (int i = 0; i < SENDS; i++) {
        size_t size = i % RUN_EVERY == 3 ? 12 : 4;
        pro_datagram_info info = {.peer = address_of(receiver), .segment_size = 4};
        start(loop, pro_send_datagrams(sender, data + sent, size, &info));
        sent += size;
    }
    char *got = test_alloc(sent);
    pro_datagram_info *infos = test_alloc(sent / 4 * sizeof *infos);
    probe *last = NULL;
    for (size_t i = 0; i < sent / 4; i++)
        last = start(loop, pro_recv_datagrams(receiver, got + 4 * i, 4, &infos[i]));
    CHECK_BYTES(finish(last), 4);
    CHECK_MEMORY(got, data, sent);
    for (size_t i = 0; i < sent / 4; i++)
        expect_address(infos[i].peer, address_of(sender));
}

TEST(datagrams, a_long_run_lets_other_work_in_and_can_be_cancelled) {
    pro_handle *sender = udp_socket(loop);
    pro_datagram_info info = {.peer = address_of(udp_socket(loop)), .segment_size = 10};
    probe *sending = start(loop, pro_send_datagrams(sender, test_alloc(MIB), MIB, &info));
    probe *behind = start(loop, pro_send_datagrams(sender, "x", 1, &info));
    settle(loop);
    pro_cancel(&sending->op);
    CHECK_ERROR(finish(sending), PRO_ECANCELED);
    CHECK(sending->result.bytes > 0 && sending->result.bytes % 10 == 0);
    CHECK_ERROR(finish(behind), PRO_EABORTED);
    CHECK_BYTES(send_run(sender, test_alloc(5005), 5005, info), 5005);
}

TEST(datagrams, a_receive_that_ends_early_loses_nothing) {
    pro_handle *sender = udp_socket(loop), *receiver = udp_socket(loop);
    char room[4];
    pro_datagram_info info;
    pro_request receive = pro_recv_datagrams(receiver, room, sizeof room, &info);
    CHECK_GIVES(loop, pro_timeout(receive, MS), PRO_ETIMEDOUT);
    probe *receiving = start(loop, receive);
    settle(loop);
    pro_cancel(&receiving->op);
    CHECK_ERROR(finish(receiving), PRO_ECANCELED);

    pro_datagram_info to = {.peer = address_of(receiver), .segment_size = 5};
    CHECK_OK(send_run(sender, "long!next", 9, to));
    pro_result cut = pro_block_on(loop, receive);
    CHECK_ERROR(cut, PRO_EMSGSIZE);
    CHECK_EQ(cut.bytes, 4);
    expect_address(info.peer, address_of(sender));
    expect_datagram(receiver, "next", 4);

    restart(receiving, receive);
    pro_handle_close(receiver);
    CHECK_ERROR(finish(receiving), PRO_ECANCELED);
}

TEST(datagrams, bad_arguments_are_refused) {
    pro_handle *socket = udp_socket(loop), *stream = tcp_pair(loop).near;
    pro_datagram_info info = {.peer = address_of(socket)};
    char byte;
    CHECK_GIVES(loop, pro_send_datagrams(socket, "x", 1, NULL), PRO_EINVAL);
    CHECK_GIVES(loop, pro_send_datagrams(socket, NULL, 1, &info), PRO_EINVAL);
    CHECK_GIVES(loop, pro_send_datagrams(stream, "x", 1, &info), PRO_EINVAL);
    CHECK_GIVES(loop, pro_send_datagrams(pipe_pair(loop).far, "x", 1, &info), PRO_ENOTSOCK);
    CHECK_GIVES(loop, pro_recv_datagrams(socket, &byte, 1, NULL), PRO_EINVAL);
    CHECK_GIVES(loop, pro_recv_datagrams(socket, NULL, 1, &info), PRO_EINVAL);
    CHECK_GIVES(loop, pro_recv_datagrams(stream, &byte, 1, &info), PRO_EINVAL);
    info.local.size = UINT16_MAX;
    CHECK_ERROR(send_run(socket, "x", 1, info), PRO_EINVAL);

    CHECK_ERROR(pro_socket_set(socket, PRO_SOCKET_TRAFFIC_CLASS, 256), PRO_EINVAL);
    CHECK_ERROR(pro_socket_set(socket, PRO_SOCKET_TRAFFIC_CLASS, -1), PRO_EINVAL);
    CHECK_ERROR(pro_socket_set(socket, PRO_SOCKET_COALESCE, 2), PRO_EINVAL);
    CHECK_ERROR(pro_socket_set(stream, PRO_SOCKET_COALESCE, 1), PRO_EINVAL);
    CHECK_ERROR(pro_socket_set(socket, PRO_SOCKET_MULTICAST_LOOP + 1, 1), PRO_EINVAL);
    CHECK_ERROR(pro_socket_join(socket, NULL, 0), PRO_EINVAL);
    CHECK_ERROR(pro_socket_join(socket, &info.peer, 0), PRO_EINVAL);
}

TEST(datagrams, a_send_without_memory_sends_nothing) {
    pro_handle *sender = udp_socket(loop), *receiver = udp_socket(loop);
    pro_datagram_info info = {.peer = address_of(receiver)};
    memory_fail_after(0);
    pro_result first = send_run(sender, "a", 1, info);
    CHECK_ERROR(first, memory_restore() ? PRO_ENOMEM : 0);
    CHECK_OK(send_run(sender, "b", 1, info));
    expect_datagram(receiver, first.error ? "b" : "a", 1);
}
