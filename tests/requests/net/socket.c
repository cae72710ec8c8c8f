/* Listening, connecting, accepting, datagrams and socket options. */
#include "support/common.h"

static void check_same_address(pro_address actual, pro_address expected) {
    char texts[2][PRO_ADDRESS_TEXT_SIZE];
    CHECK_TEXT(pro_address_format(&actual, texts[0]), pro_address_format(&expected, texts[1]));
}

static int option_of(const pro_handle *socket, pro_socket_option option) {
    int value;
    CHECK_OK(pro_socket_get(socket, option, &value));
    return value;
}

static void check_serves(pro_loop *loop, pro_handle *listener) {
    CHECK_EQ(pro_handle_type_of(listener), PRO_HANDLE_LISTENER);
    probe *accepting = start(loop, pro_accept(listener));
    pro_handle *client = connect_to(loop, listener);
    CHECK_OK(finish(accepting));
    pro_handle *server = keep(accepting->result.handle);
    CHECK_EQ(pro_handle_type_of(server), PRO_HANDLE_STREAM_SOCKET);
    CHECK(pro_handle_loop(server) == loop);
    pro_address peer;
    CHECK_OK(pro_socket_peer_address(client, &peer));
    check_same_address(peer, address_of(listener));
    CHECK_OK(pro_socket_peer_address(server, &peer));
    check_same_address(peer, address_of(client));
    send_text(client, "ping");
    expect_text(server, "ping");
    send_text(server, "pong");
    expect_text(client, "pong");
}

TEST(socket, serves_over_ipv4) {
    check_serves(loop, tcp_listener(loop));
}

TEST(socket, serves_over_ipv6) {
    pro_result listening = pro_block_on(loop, pro_listen("[::1]:0", NULL));
    if (listening.error == PRO_EAFNOSUPPORT || listening.error == PRO_EADDRNOTAVAIL)
        SKIP("this machine has no IPv6 loopback");
    CHECK_OK(listening);
    check_serves(loop, keep(listening.handle));
    CHECK_OK(pro_socket_set(listening.handle, PRO_SOCKET_HOP_LIMIT, 9));
    CHECK_EQ(option_of(listening.handle, PRO_SOCKET_HOP_LIMIT), 9);
}

static const char *unix_address(const char *name) {
    const char *path = test_path(name);
    char *text = test_alloc(sizeof "unix:" + strlen(path));
    memcpy(text, "unix:", sizeof "unix:");
    memcpy(text + strlen(text), path, strlen(path) + 1);
    return text;
}

TEST(socket, serves_over_a_unix_path_and_never_removes_it) {
    NEED(PRO_HAS_UNIX_SOCKETS);
    const char *address = unix_address("socket");
    CHECK_GIVES(loop, pro_connect(address, NULL), PRO_ENOENT);
    pro_socket_options tcp_only = {.no_delay = true, .keep_alive_seconds = 5};
    pro_handle *listener = open_handle(loop, pro_listen(address, &tcp_only));
    check_serves(loop, listener);
    CHECK_OK(pro_block_on(loop, pro_close(listener)));
    CHECK_GIVES(loop, pro_listen(address, NULL), PRO_EADDRINUSE);
    CHECK_GIVES(loop, pro_connect(address, NULL), PRO_ECONNREFUSED);
}

TEST(connect, waits_for_room_in_a_unix_listeners_backlog) {
    NEED(PRO_HAS_UNIX_SOCKETS);
    const char *address = unix_address("socket");
    pro_handle *listener =
        open_handle(loop, pro_listen(address, &(pro_socket_options){.backlog = 1}));
    probe *connects[6];
    for (size_t i = 0; i < COUNT_OF(connects); i++)
        connects[i] = start(loop, pro_connect(address, NULL));
    CHECK_LE(turns_during(loop, 20 * MS), 200);
    probe *accepting = start(loop, pro_accept_each(listener));
    for (size_t i = 0; i < COUNT_OF(connects); i++) {
        CHECK_OK(finish(connects[i]));
        keep(connects[i]->result.handle);
    }
    RUN_UNTIL(loop, accepting->results == COUNT_OF(connects));
}

TEST(connect, to_a_bound_port_that_does_not_listen_is_refused) {
    pro_address bound = address_of(tcp_pair(loop).far);
    pro_result refused = pro_block_on(loop, pro_connect_to(&bound, NULL));
    CHECK_ERROR(refused, PRO_ECONNREFUSED);
    CHECK_ERROR(pro_error_from_native(refused.native), PRO_ECONNREFUSED);
    CHECK_EQ(refused.type, PRO_VALUE_NONE);
}

TEST(listen, a_busy_port_is_refused_unless_both_share_it) {
    pro_address address = address_of(tcp_listener(loop));
    CHECK_GIVES(loop, pro_listen_on(&address, NULL), PRO_EADDRINUSE);
    address = address_of(udp_socket(loop));
    CHECK_GIVES(loop, pro_listen_on(&address, &(pro_socket_options){.datagram = true}),
                PRO_EADDRINUSE);
    if (!(pro_capabilities() & PRO_HAS_REUSE_PORT))
        return;
    pro_socket_options shared = {.reuse_port = true};
    address = address_of(open_handle(loop, pro_listen("127.0.0.1:0", &shared)));
    open_handle(loop, pro_listen_on(&address, &shared));
}

TEST(accept, connections_held_at_a_cancel_go_to_the_next_accept_in_order) {
    pro_handle *listener = tcp_listener(loop);
    probe *accepting = start(loop, pro_accept_each(listener));
    settle(loop);
    pro_pause(&accepting->op);
    const char *names[] = {"a", "b", "c"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        send_text(connect_to(loop, listener), names[i]);
    CHECK_QUIET(loop);
    pro_cancel(&accepting->op);
    CHECK_ERROR(finish(accepting), PRO_ECANCELED);
    CHECK_EQ(accepting->results, 0);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect_text(open_handle(loop, pro_accept(listener)), names[i]);
}

TEST(accept, connections_held_are_closed_with_the_listener) {
    pro_handle *listener = tcp_listener(loop);
    probe *accepting = start(loop, pro_accept_each(listener));
    settle(loop);
    pro_pause(&accepting->op);
    pro_handle *client = connect_to(loop, listener);
    pro_handle_close(listener);
    int error = pro_block_on(loop, pro_recv(client)).error;
    CHECK(error == PRO_EOF || error == PRO_ECONNRESET);
}

TEST(socket, requests_for_another_kind_of_handle_fail) {
    pro_handle *pipe = pipe_pair(loop).near;
    char byte;
    CHECK_GIVES(loop, pro_accept(tcp_pair(loop).near), PRO_EINVAL);
    CHECK_GIVES(loop, pro_shutdown(pipe), PRO_ENOTSOCK);
    CHECK_GIVES(loop, pro_recv_from(pipe, &byte, 1, NULL), PRO_ENOTSOCK);
    CHECK_GIVES(loop, pro_read(tcp_listener(loop), &byte, 1), PRO_ENOTCONN);
    CHECK_GIVES(loop, pro_recv(tcp_listener(loop)), PRO_ENOTCONN);
}

TEST(options, accepted_sockets_inherit_them) {
    SKIP_UNDER_WINE("lacks TCP_KEEPIDLE");
    test_pair pair = tcp_pair_with(loop, &(pro_socket_options){.no_delay = true,
                                                               .keep_alive_seconds = 33,
                                                               .send_buffer_size = 20000,
                                                               .receive_buffer_size = 30000});
    pro_handle *ends[] = {pair.near, pair.far};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        CHECK_EQ(option_of(ends[i], PRO_SOCKET_NO_DELAY), 1);
        CHECK_EQ(option_of(ends[i], PRO_SOCKET_KEEP_ALIVE_SECONDS), 33);
        CHECK_EQ(option_of(ends[i], PRO_SOCKET_SEND_BUFFER_SIZE) % 20000, 0);
        CHECK_EQ(option_of(ends[i], PRO_SOCKET_RECEIVE_BUFFER_SIZE) % 30000, 0);
    }
}

TEST(options, read_back_as_they_were_set) {
    SKIP_UNDER_WINE("lacks TCP_KEEPIDLE");
    pro_handle *tcp = tcp_pair_with(loop, NULL).near;
    const struct {
        pro_handle *socket;
        pro_socket_option option;
        int value;
    } steps[] = {
        {tcp, PRO_SOCKET_NO_DELAY, 1},           {tcp, PRO_SOCKET_NO_DELAY, 0},
        {tcp, PRO_SOCKET_KEEP_ALIVE_SECONDS, 9}, {tcp, PRO_SOCKET_KEEP_ALIVE_SECONDS, 0},
        {tcp, PRO_SOCKET_HOP_LIMIT, 7},          {udp_socket(loop), PRO_SOCKET_BROADCAST, 1}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        CHECK(option_of(steps[i].socket, steps[i].option) != steps[i].value);
        CHECK_OK(pro_socket_set(steps[i].socket, steps[i].option, steps[i].value));
        CHECK_EQ(option_of(steps[i].socket, steps[i].option), steps[i].value);
    }
}

static void check_socket_calls(pro_handle *handle, int error) {
    pro_address address;
    int value;
    CHECK_ERROR(pro_socket_set(handle, PRO_SOCKET_SEND_BUFFER_SIZE, 4096), error);
    CHECK_ERROR(pro_socket_get(handle, PRO_SOCKET_SEND_BUFFER_SIZE, &value), error);
    CHECK_ERROR(pro_socket_local_address(handle, &address), error);
    CHECK_ERROR(pro_socket_peer_address(handle, &address), error);
}

TEST(options, bad_arguments_are_refused) {
    pro_handle *socket = tcp_pair(loop).near;
    pro_address address;
    CHECK_ERROR(pro_socket_set(socket, (pro_socket_option)99, 1), PRO_EINVAL);
    CHECK_ERROR(pro_socket_set(socket, PRO_SOCKET_KEEP_ALIVE_SECONDS, -1), PRO_EINVAL);
    CHECK_ERROR(pro_socket_get(socket, PRO_SOCKET_NO_DELAY, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_socket_local_address(socket, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_socket_peer_address(tcp_listener(loop), &address), PRO_ENOTCONN);
    check_socket_calls(NULL, PRO_EINVAL);
    check_socket_calls(pipe_pair(loop).near, PRO_ENOTSOCK);
    pro_handle_close(socket);
    check_socket_calls(socket, PRO_ECLOSED);
}

TEST(datagram, arrives_with_its_sender) {
    pro_handle *sender = udp_socket(loop);
    pro_handle *receiver = udp_socket(loop);
    CHECK_EQ(pro_handle_type_of(sender), PRO_HANDLE_DATAGRAM_SOCKET);
    char text[16] = "";
    pro_address from;
    pro_address to = address_of(receiver);
    probe *receiving = start(loop, pro_recv_from(receiver, text, sizeof text, &from));
    settle(loop);
    CHECK_BYTES(pro_block_on(loop, pro_send_to(sender, "hello", 5, &to)), 5);
    CHECK_BYTES(finish(receiving), 5);
    CHECK_TEXT(text, "hello");
    check_same_address(from, address_of(sender));
    CHECK_GIVES(loop, pro_send_to(sender, test_pattern(70000), 70000, &to), PRO_EMSGSIZE);
}

TEST(datagram, queued_ones_each_keep_their_own_size_address_and_error) {
    enum {
        COUNT = 40,
        ROOM = 30,
        REFUSED = 7
    };
    pro_handle *senders[] = {udp_socket(loop), udp_socket(loop)};
    pro_handle *receiver = udp_socket(loop);
    pro_address to = address_of(receiver);
    const char *data = test_pattern(70000);
    for (size_t s = 0; s < COUNT_OF(senders); s++) {
        probe *sends[COUNT];
        for (size_t i = 0; i < COUNT; i++)
            sends[i] = start(loop, pro_send_to(senders[s], data, i == REFUSED ? 70000 : i, &to));
        for (size_t i = 0; i < COUNT; i++) {
            CHECK_ERROR(finish(sends[i]), i == REFUSED ? PRO_EMSGSIZE : 0);
            CHECK_EQ(sends[i]->result.bytes, i == REFUSED ? 0 : i);
        }
    }
    struct {
        probe *receiving;
        pro_address from;
        char got[ROOM];
    } slots[2 * COUNT];
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        if (i % COUNT != REFUSED)
            slots[i].receiving =
                start(loop, pro_recv_from(receiver, slots[i].got, ROOM, &slots[i].from));
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        size_t size = i % COUNT;
        if (size == REFUSED)
            continue;
        pro_result result = finish(slots[i].receiving);
        CHECK_ERROR(result, size > ROOM ? PRO_EMSGSIZE : 0);
        CHECK_EQ(result.bytes, size > ROOM ? ROOM : size);
        CHECK_MEMORY(slots[i].got, data, result.bytes);
        check_same_address(slots[i].from, address_of(senders[i / COUNT]));
    }
}

static void make_overdue(pro_op *op, pro_result result, void *limited) {
    (void)op;
    CHECK_OK(result);
    pro_set_deadline(limited, pro_now());
}

TEST(datagram, one_that_is_overdue_does_not_go_with_its_queue) {
    pro_handle *sender = udp_socket(loop);
    pro_address to = address_of(udp_socket(loop));
    pro_op *first = test_alloc(sizeof *first);
    probe *late = test_alloc(sizeof *late);
    late->loop = loop;
    pro_submit(loop, first, pro_nop(), make_overdue, late);
    /* This fails at once, so its queue starts right after that handler, before timers fire. */
    start(loop, pro_write(sender, NULL, 1));
    start(loop, pro_send_to(sender, "b", 1, &to));
    restart(late, pro_send_to(sender, "c", 1, &to));
    CHECK_ERROR(finish(late), PRO_ETIMEDOUT);
}

static test_pair udp_pair(pro_loop *loop) {
    pro_handle *receiver = udp_socket(loop);
    pro_address address = address_of(receiver);
    pro_socket_options options = {.datagram = true};
    return (test_pair){receiver, open_handle(loop, pro_connect_to(&address, &options))};
}

TEST(datagram, an_empty_one_is_not_the_end) {
    test_pair pair = udp_pair(loop);
    for (int i = 0; i < 4; i++)
        send_text(pair.far, "");
    send_text(pair.far, "more");
    char byte;
    CHECK_BYTES(pro_block_on(loop, pro_read(pair.near, &byte, 1)), 0);
    CHECK_BYTES(pro_block_on(loop, pro_recv_from(pair.near, &byte, 1, NULL)), 0);
    pro_result empty = pro_block_on(loop, pro_recv(pair.near));
    CHECK_BYTES(empty, 0);
    CHECK_EQ(empty.type, PRO_VALUE_BUFFER);
    pro_result_release(&empty);
    probe *receiving = start(loop, pro_recv_each(pair.near));
    RUN_UNTIL(loop, receiving->bytes == 4 || receiving->finals);
    CHECK_EQ(receiving->results, 2);
}

BARE_TEST(datagram, one_that_does_not_fit_is_cut_short_and_says_so) {
    pro_loop *loop = test_loop(&(pro_loop_options){.buffer_size = 64, .buffer_pool_bytes = KIB});
    test_pair pair = udp_pair(loop);
    const char *data = test_pattern(100);
    char got[64];
    pro_request reads[] = {pro_read(pair.near, got, 64), pro_recv_from(pair.near, got, 64, NULL),
                           pro_readv(pair.near, &(pro_iovec){got, 64}, 1), pro_recv(pair.near)};
    for (size_t i = 0; i < COUNT_OF(reads); i++) {
        for (size_t size = 65; size >= 64; size--) {
            CHECK_OK(pro_block_on(loop, pro_write(pair.far, data, size)));
            pro_result result = pro_block_on(loop, reads[i]);
            CHECK_ERROR(result, size > 64 ? PRO_EMSGSIZE : 0);
            bool dropped = size > 64 && i == COUNT_OF(reads) - 1;
            CHECK_EQ(result.bytes, dropped ? 0 : 64);
            CHECK_EQ(result.type == PRO_VALUE_BUFFER, size == 64 && i == COUNT_OF(reads) - 1);
            CHECK_MEMORY(result.type == PRO_VALUE_BUFFER ? result.buffer->data : got, data, 64);
            pro_result_release(&result);
        }
    }
}

TEST(datagram, those_held_at_a_cancel_keep_their_boundaries_and_sender) {
    test_pair pair = udp_pair(loop);
    probe *receiving = start(loop, pro_recv_each(pair.near));
    settle(loop);
    pro_pause(&receiving->op);
    CHECK_OK(pro_block_on(loop, pro_writev(pair.far, (pro_iovec[]){{"o", 1}, {"ne", 2}}, 2)));
    send_text(pair.far, "second");
    send_text(pair.far, "last");
    turns_during(loop, 2 * MS);
    pro_cancel(&receiving->op);
    char text[32];
    pro_address from = {.size = 0};
    CHECK_BYTES(pro_block_on(loop, pro_recv_from(pair.near, text, sizeof text, &from)), 3);
    check_same_address(from, address_of(pair.far));
    CHECK_GIVES(loop, pro_read(pair.near, text, 2), PRO_EMSGSIZE);
    expect_text(pair.near, "last");
}
