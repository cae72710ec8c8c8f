/* Passing handles over Unix sockets. The harness fails any test that leaks a descriptor. */
#include "support/common.h"
#include "support/posix.h"

#include <sys/socket.h>

static const int socket_types[] = {SOCK_STREAM, SOCK_DGRAM,
#ifndef __APPLE__
                                   SOCK_SEQPACKET
#endif
};

static test_pair pair_of_type(pro_loop *loop, int type) {
    int ends[2];
    CHECK_EQ(socketpair(AF_UNIX, type, 0, ends), 0);
    return (test_pair){adopt(loop, ends[0], PRO_ADOPT_OWN | PRO_ADOPT_NONBLOCK),
                       adopt(loop, ends[1], PRO_ADOPT_OWN | PRO_ADOPT_NONBLOCK)};
}

static pro_handle **repeated(pro_handle *handle, size_t count) {
    pro_handle **handles = test_alloc((count + 1) * sizeof(pro_handle *));
    for (size_t i = 0; i < count; i++)
        handles[i] = handle;
    return handles;
}

/* Sends `count` copies of a new pipe's writer, closes that, and gives the reader. */
static pro_handle *send_writers(pro_handle *socket, const char *text, size_t count) {
    pro_loop *loop = pro_handle_loop(socket);
    test_pair pipe = pipe_pair(loop);
    probe *sending =
        start(loop, pro_send_handles(socket, text, strlen(text), repeated(pipe.far, count), count));
    CHECK_OK(pro_block_on(loop, pro_close(pipe.far)));
    CHECK_BYTES(finish(sending), strlen(text));
    return pipe.near;
}

static void expect_no_writer(pro_handle *reader) {
    CHECK_GIVES(pro_handle_loop(reader),
                pro_timeout(pro_read(reader, &(char){0}, 1), 30 * PRO_SECOND), PRO_EOF);
}

static pro_result receive_handles(pro_handle *socket, size_t size, size_t most) {
    return pro_block_on(pro_handle_loop(socket),
                        pro_recv_handles(socket, test_alloc(size), size, most));
}

static void expect_count(pro_result result, size_t bytes, size_t count) {
    CHECK_BYTES(result, bytes);
    CHECK_EQ(((pro_handle_list *)result.pointer)->count, count);
    pro_result_release(&result);
}

static void expect_failure(pro_result result, int error, size_t bytes) {
    CHECK_ERROR(result, error);
    CHECK_EQ(result.bytes, bytes);
    CHECK_EQ(result.type, PRO_VALUE_NONE);
}

TEST(handles, arrive_in_order_on_another_loop_and_work) {
    for (size_t i = 0; i < COUNT_OF(socket_types); i++) {
        pro_loop *other = test_loop(NULL);
        test_pair pair = pair_of_type(loop, socket_types[i]), connection = tcp_pair(loop);
        pro_handle *receiver = adopt(other, dup((int)pro_handle_fd(pair.near)), PRO_ADOPT_OWN);
        char text[8] = "", name[] = {(char)('a' + i), 0};
        probe *receiving = start(other, pro_recv_handles(receiver, text, sizeof text, 4));
        settle(other);
        pro_handle *sent[] = {tcp_listener(loop), connection.near,
                              file_with(loop, name, "stored", 6), udp_socket(loop)};
        CHECK_BYTES(pro_block_on(loop, pro_send_handles(pair.far, "four", 4, sent, 4)), 4);
        CHECK_BYTES(finish(receiving), 4);
        CHECK_TEXT(text, "four");

        const pro_handle_list *list = receiving->result.pointer;
        CHECK_EQ(list->count, 4);
        pro_handle *got[4];
        for (size_t j = 0; j < 4; j++) {
            got[j] = keep(pro_handle_retain(list->handles[j]));
            CHECK_EQ(pro_handle_type_of(got[j]), pro_handle_type_of(sent[j]));
            CHECK_EQ(fcntl((int)pro_handle_fd(got[j]), F_GETFD), FD_CLOEXEC);
            CHECK_OK(pro_block_on(loop, pro_close(sent[j])));
        }
        pro_result_release(&receiving->result);
        send_text(connect_to(loop, got[0]), "client");
        expect_text(open_handle(other, pro_accept(got[0])), "client");
        send_text(got[1], "moved");
        expect_text(connection.far, "moved");
        expect_text(got[2], "stored");
    }
}

TEST(handles, a_listener_can_be_passed_while_it_accepts) {
    test_pair pair = unix_pair(loop);
    pro_handle *listener = tcp_listener(loop);
    connect_to(loop, listener);
    probe *accepting = start(loop, pro_accept_each(listener));
    CHECK_OK(finish(start(loop, pro_send_handles(pair.far, "x", 1, &listener, 1))));
    expect_count(receive_handles(pair.near, 1, 1), 1, 1);
    RUN_UNTIL(loop, accepting->results == 1);
}

TEST(handles, the_most_in_one_message_pass_and_more_are_refused) {
    test_pair pair = unix_pair(loop);
    pro_handle *reader = send_writers(pair.far, "x", PRO_HANDLES_MAX);
    expect_count(receive_handles(pair.near, 1, PRO_HANDLES_MAX), 1, PRO_HANDLES_MAX);
    expect_no_writer(reader);
    size_t more = PRO_HANDLES_MAX + 1;
    CHECK_GIVES(loop, pro_send_handles(pair.far, "x", 1, repeated(reader, more), more), PRO_EINVAL);
    CHECK_ERROR(receive_handles(pair.near, 1, SIZE_MAX), PRO_EINVAL);
}

TEST(handles, plain_data_gives_an_empty_list_and_then_the_end) {
    test_pair pair = unix_pair(loop);
    CHECK_BYTES(pro_block_on(loop, pro_send_handles(pair.far, "a", 1, NULL, 0)), 1);
    expect_count(receive_handles(pair.near, 8, 0), 1, 0);
    probe *paused = paused_receive(pair, "kept");
    pro_cancel(&paused->op);
    finish(paused);
    expect_count(receive_handles(pair.near, 3, 1), 3, 0);
    expect_count(receive_handles(pair.near, 3, 1), 1, 0);
    pro_handle_close(pair.far);
    expect_failure(receive_handles(pair.near, 8, 1), PRO_EOF, 0);
}

TEST(handles, a_truncated_message_closes_them_all) {
    for (size_t i = 0; i < COUNT_OF(socket_types); i++) {
        test_pair pair = pair_of_type(loop, socket_types[i]);
        for (size_t most = 0; most < 3; most += 2) {
            pro_handle *reader = send_writers(pair.far, "abc", 3);
            expect_failure(receive_handles(pair.near, 8, most), PRO_EMSGSIZE, 3);
            expect_no_writer(reader);
        }
        pro_handle *reader = send_writers(pair.far, "abc", 3);
        if (socket_types[i] == SOCK_STREAM)
            expect_count(receive_handles(pair.near, 2, 3), 2, 3);
        else
            expect_failure(receive_handles(pair.near, 2, 3), PRO_EMSGSIZE, 2);
        expect_no_writer(reader);
    }
}

TEST(handles, other_reads_close_them) {
    test_pair pair = pair_of_type(loop, SOCK_DGRAM);
    pro_handle *reader = send_writers(pair.far, "a", 2);
    expect_text(pair.near, "a");
    expect_no_writer(reader);
    pro_handle *readers[3];
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        readers[i] = send_writers(pair.far, "b", 50);
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        start(loop, pro_recv_datagrams(pair.near, test_alloc(1), 1,
                                       test_alloc(sizeof(pro_datagram_info))));
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        expect_no_writer(readers[i]);
}

TEST(handles, a_cancelled_receive_delivers_them_or_leaves_them_for_the_next) {
    test_pair pair = unix_pair(loop);
    char byte;
    pro_request receive = pro_recv_handles(pair.near, &byte, 1, 2);
    CHECK_GIVES(loop, pro_timeout(receive, MS), PRO_ETIMEDOUT);
    pro_loop *other = test_loop(NULL);
    pro_handle *sender = adopt(other, dup((int)pro_handle_fd(pair.far)), PRO_ADOPT_OWN);
    for (int turns = 0; turns < 4; turns++) {
        probe *receiving = start(loop, receive);
        settle(loop);
        pro_handle *reader = send_writers(sender, "x", 2);
        for (int i = 0; i < turns; i++)
            CHECK_OK(pro_loop_run_once(loop, 0));
        pro_cancel(&receiving->op);
        pro_result result = finish(receiving);
        expect_count(result.error == PRO_ECANCELED ? pro_block_on(loop, receive) : result, 1, 2);
        expect_no_writer(reader);
    }
}

TEST(handles, a_result_that_nobody_takes_closes_them) {
    test_pair pair = unix_pair(loop);
    pro_handle *reader = send_writers(pair.far, "x", 2);
    pro_future_release(pro_async(loop, pro_recv_handles(pair.near, test_alloc(1), 1, 2)));
    expect_no_writer(reader);

    reader = send_writers(pair.far, "x", 2);
    pro_loop *other = test_loop(NULL);
    pro_result late =
        receive_handles(adopt(other, dup((int)pro_handle_fd(pair.near)), PRO_ADOPT_OWN), 1, 2);
    CHECK_OK(pro_loop_destroy(other));
    expect_count(late, 1, 2);
    expect_no_writer(reader);

    reader = send_writers(pair.far, "x", 2);
    pro_handle_close(pair.near);
    expect_no_writer(reader);
}

TEST(handles, a_send_to_a_stalled_or_closed_peer_closes_its_copies) {
    test_pair pair = unix_pair(loop), pipe = pipe_pair(loop);
    for (const char *data = test_alloc(KIB); write((int)pro_handle_fd(pair.far), data, KIB) > 0;)
        continue;
    pro_request send = pro_send_handles(pair.far, "x", 1, &pipe.far, 1);
    expect_failure(pro_block_on(loop, pro_timeout(send, 2 * MS)), PRO_ETIMEDOUT, 0);
    probe *first = start(loop, send), *second = start(loop, send);
    pro_handle_close(pipe.far);
    CHECK_QUIET(loop);
    pro_cancel(&second->op);
    expect_failure(finish(second), PRO_ECANCELED, 0);
    pro_handle_close(pair.near);
    CHECK(finish(first).error == PRO_EPIPE || first->result.error == PRO_ECONNRESET);
    expect_no_writer(pipe.near);
}

TEST(handles, a_long_write_passes_them_once_and_in_its_turn) {
    test_pair pair = unix_pair(loop);
    const char *data = test_pattern(2 * MIB);
    start(loop, pro_write(pair.far, data, MIB));
    probe *sending =
        start(loop, pro_send_handles(pair.far, data + MIB, MIB, repeated(udp_socket(loop), 2), 2));
    char *got = test_alloc(2 * MIB);
    size_t count = 0;
    for (size_t at = 0; at < 2 * MIB;) {
        pro_result result =
            pro_block_on(loop, pro_recv_handles(pair.near, got + at, 2 * MIB - at, 8));
        CHECK_OK(result);
        size_t arrived = ((pro_handle_list *)result.pointer)->count;
        CHECK_EQ(arrived > 0, at <= MIB && MIB < at + result.bytes);
        count += arrived;
        at += result.bytes;
        pro_result_release(&result);
    }
    CHECK_BYTES(finish(sending), MIB);
    CHECK_MEMORY(got, data, 2 * MIB);
    CHECK_EQ(count, 2);
}

TEST(handles, running_out_of_descriptors_leaks_none) {
    test_pair pair = unix_pair(loop);
    pro_handle *reader = send_writers(pair.far, "x", 10);
    allow_descriptors(4);
    size_t before = open_descriptors();
    CHECK_GIVES(loop, pro_send_handles(pair.far, "y", 1, repeated(reader, 10), 10), PRO_EMFILE);
    expect_failure(receive_handles(pair.near, 8, 10), PRO_EMFILE, 1);
    CHECK_EQ(open_descriptors(), before);
    expect_no_writer(reader);
}

BARE_TEST(handles, running_out_of_memory_leaks_none) {
    bool refused = true;
    for (uint64_t allowed = 0; refused; allowed++) {
        pro_loop *loop = test_loop(NULL);
        test_pair pair = unix_pair(loop), pipe = pipe_pair(loop);
        pro_handle **writers = repeated(pipe.far, 100);
        char byte;
        memory_fail_after(allowed);
        pro_result result = pro_block_on(loop, pro_send_handles(pair.far, "x", 1, writers, 100));
        if (!result.error)
            result = pro_block_on(loop, pro_recv_handles(pair.near, &byte, 1, 100));
        refused = memory_restore();
        CHECK_ERROR(result, refused ? PRO_ENOMEM : 0);
        pro_result_release(&result);
        pro_handle_close(pipe.far);
        pro_handle_close(pair.near);
        expect_no_writer(pipe.near);
        CHECK_OK(pro_loop_destroy(loop));
        allowed += allowed / 4;
    }
}

TEST(handles, bad_arguments_are_refused) {
    test_pair pair = unix_pair(loop);
    pro_handle *good = udp_socket(loop), *closed = udp_socket(loop);
    pro_handle_close(closed);
    CHECK_GIVES(loop, pro_send_handles(pair.far, "", 0, &good, 1), PRO_EINVAL);
    CHECK_GIVES(loop, pro_send_handles(pair.far, NULL, 1, &good, 1), PRO_EINVAL);
    CHECK_GIVES(loop, pro_send_handles(pair.far, "x", 1, NULL, 1), PRO_EINVAL);
    CHECK_GIVES(loop, pro_send_handles(NULL, "x", 1, &good, 1), PRO_EINVAL);
    CHECK_GIVES(loop, pro_recv_handles(pair.near, &(char){0}, 0, 1), PRO_EINVAL);
    pro_handle *seconds[] = {NULL, udp_socket(test_loop(NULL)), closed};
    for (size_t i = 0; i < COUNT_OF(seconds); i++) {
        pro_handle *both[] = {good, seconds[i]};
        CHECK_GIVES(loop, pro_send_handles(pair.far, "x", 1, both, 2),
                    seconds[i] == closed ? PRO_ECLOSED : PRO_EINVAL);
    }
    test_pair tcp = tcp_pair(loop);
    CHECK_GIVES(loop, pro_send_handles(tcp.far, "x", 1, &good, 1), PRO_EAFNOSUPPORT);
    CHECK_ERROR(receive_handles(tcp.near, 1, 1), PRO_EAFNOSUPPORT);
    CHECK_GIVES(loop, pro_send_handles(pipe_pair(loop).far, "x", 1, &good, 1), PRO_ENOTSOCK);
}

#ifdef SO_PASSCRED
TEST(handles, credentials_that_the_socket_asks_for_are_dropped) {
    enum {
        LINUX_SO_PASSPIDFD = 76 /* since 6.5; it adds a descriptor to every message */
    };
    test_pair pair = unix_pair(loop);
    int fd = (int)pro_handle_fd(pair.near);
    CHECK_EQ(setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)), 0);
    setsockopt(fd, SOL_SOCKET, LINUX_SO_PASSPIDFD, &(int){1}, sizeof(int));
    send_writers(pair.far, "x", PRO_HANDLES_MAX);
    expect_count(receive_handles(pair.near, 1, PRO_HANDLES_MAX), 1, PRO_HANDLES_MAX);
}
#endif
