/* Sockets that have been busy. On io_uring the ring then holds a poll on them and a registered
 * file, and a transfer that is alone in its turn is a direct call. */
#include "support/pressure.h"

#include <poll.h>
#include <pthread.h>

static void make_busy(test_pair pair, int rounds) {
    pro_loop *loop = pro_handle_loop(pair.near);
    char byte;
    probe *reading = start(loop, pro_nop());
    for (finish(reading); rounds--;) {
        restart(reading, pro_read(pair.near, &byte, 1));
        settle(loop);
        CHECK_EQ(push(pair.far, "x", 1), 1);
        CHECK_BYTES(finish(reading), 1);
    }
}

static const int degrees[] = {0, 3, 4, 5, 150}; /* before, at and after each change */

static test_pair busy_pair(pro_loop *loop, int rounds) {
    test_pair pair = tcp_pair(loop);
    make_busy(pair, rounds);
    return pair;
}

/* Without running any loop. */
static void await_input(int fd) {
    CHECK_EQ(poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 30000), 1);
}

static void expect_end_on(int fd) {
    char byte;
    await_input(fd);
    CHECK_EQ(read(fd, &byte, 1), 0);
}

static int take_fd(pro_handle *handle) {
    int fd = (int)pro_handle_fd(handle);
    CHECK_OK(pro_handle_detach(handle));
    return fd;
}

TEST(busy, a_close_reaches_the_peer_without_another_turn) {
    for (size_t i = 0; i < 2 * COUNT_OF(degrees); i++) {
        test_pair pair = busy_pair(loop, degrees[i / 2]);
        if (i % 2) {
            start(loop, pro_recv(pair.near));
            settle(loop);
        }
        CHECK_OK(pro_block_on(loop, pro_close(pair.near)));
        expect_end_on((int)pro_handle_fd(pair.far));
    }
}

TEST(busy, a_detached_socket_keeps_its_input_and_is_not_held_open) {
    for (size_t i = 0; i < COUNT_OF(degrees); i++) {
        test_pair pair = busy_pair(loop, degrees[i]);
        CHECK_EQ(push(pair.far, "abc", 3), 3);
        settle(loop);
        int fd = take_fd(pair.near);
        char text[8];
        await_input(fd);
        CHECK_EQ(read(fd, text, sizeof text), 3);
        close(fd);
        expect_end_on((int)pro_handle_fd(pair.far));
    }
}

TEST(busy, a_packed_socket_works_on_its_new_loop_alone) {
    pro_loop *other = test_loop(NULL);
    for (size_t i = 0; i < COUNT_OF(degrees); i++) {
        test_pair pair = busy_pair(loop, degrees[i]);
        CHECK_EQ(push(pair.far, "abc", 3), 3);
        pro_parcel parcel;
        CHECK_OK(pro_handle_pack(pair.near, &parcel));
        CHECK_OK(pro_handle_unpack(other, &parcel, &pair.near));
        expect_text(keep(pair.near), "abc");
        make_busy(pair, degrees[i]);
        CHECK_OK(pro_block_on(other, pro_close(pair.near)));
        expect_end_on((int)pro_handle_fd(pair.far));
    }
}

static void *destroy_loop(void *loop) {
    CHECK_OK(pro_loop_destroy(loop));
    return NULL;
}

TEST(busy, a_destroy_from_another_thread_closes_it) {
    test_pair pair = busy_pair(loop, 150);
    int peer = take_fd(pair.far);
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, destroy_loop, loop), 0);
    CHECK_EQ(pthread_join(thread, NULL), 0);
    expect_end_on(peer);
    close(peer);
}

/* With two at once their receives go through the ring, and with one they are direct. */
static void expect_after(pro_loop *loop, void (*act)(pro_handle *peer), size_t bytes, int error) {
    for (size_t i = 0; i < 2 * COUNT_OF(degrees); i++) {
        size_t count = 1 + i % 2;
        test_pair pairs[2];
        probe *receiving[2];
        for (size_t j = 0; j < count; j++) {
            pairs[j] = busy_pair(loop, degrees[i / 2]);
            receiving[j] = start(loop, pro_recv_each(pairs[j].near));
        }
        settle(loop);
        for (size_t j = 0; j < count; j++)
            act(pairs[j].far);
        for (size_t j = 0; j < count; j++) {
            AWAIT(loop, error ? receiving[j]->finals : receiving[j]->bytes >= bytes);
            CHECK_ERROR(receiving[j]->result, error);
#ifndef __linux__
            if (error == PRO_ECONNRESET)
                continue; /* which may discard what came before it */
#endif
            CHECK_EQ(receiving[j]->bytes, bytes);
        }
    }
}

static void send_and_end(pro_handle *peer) {
    CHECK_EQ(push(peer, "abc", 3), 3);
    CHECK_EQ(shutdown((int)pro_handle_fd(peer), SHUT_WR), 0);
}

static void send_and_reset(pro_handle *peer) {
    CHECK_EQ(push(peer, "abc", 3), 3);
    int fd = take_fd(peer);
    struct linger at_once = {.l_onoff = 1};
    CHECK_EQ(setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once), 0);
    close(fd);
}

static void send_around_urgent_byte(pro_handle *peer) {
    CHECK_EQ(push(peer, "abc", 3), 3);
    CHECK_EQ(send((int)pro_handle_fd(peer), "!", 1, MSG_OOB), 1);
    CHECK_EQ(push(peer, "def", 3), 3);
}

TEST(busy, an_end_right_behind_data_is_seen) {
    expect_after(loop, send_and_end, 3, PRO_EOF);
}

TEST(busy, a_reset_right_behind_data_is_seen) {
    expect_after(loop, send_and_reset, 3, PRO_ECONNRESET);
}

TEST(busy, data_behind_an_urgent_byte_is_seen) {
    expect_after(loop, send_around_urgent_byte, 6, 0);
}

TEST(busy, input_that_comes_between_receives_is_seen) {
    for (size_t i = 0; i < COUNT_OF(degrees); i++) {
        test_pair pair = busy_pair(loop, degrees[i]);
        for (int round = 0; round < 3; round++) {
            CHECK_EQ(push(pair.far, "x", 1), 1);
            await_input((int)pro_handle_fd(pair.near));
            settle(loop);
            pro_buffer_release(receive(pair.near));
        }
    }
}

static void send_with_descriptor(pro_handle *peer) {
    int fd = STDERR_FILENO;
    _Alignas(struct cmsghdr) char control[64] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){.iov_base = "abc", .iov_len = 3},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = CMSG_SPACE(sizeof fd)};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(sizeof fd);
    memcpy(CMSG_DATA(header), &fd, sizeof fd);
    CHECK_EQ(sendmsg((int)pro_handle_fd(peer), &message, 0), 3);
}

/* A read of a local socket stops short at each message that carries one. */
TEST(busy, data_behind_a_passed_descriptor_is_seen) {
    test_pair pairs[2];
    probe *receiving[COUNT_OF(pairs)];
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        pairs[i] = unix_pair(loop);
        make_busy(pairs[i], 6);
        receiving[i] = start(loop, pro_recv_each(pairs[i].near));
    }
    settle(loop);
    for (size_t i = 0; i < 3 * COUNT_OF(pairs); i++)
        send_with_descriptor(pairs[i / 3].far);
    AWAIT(loop, receiving[0]->bytes == 9 && receiving[1]->bytes == 9);
}

BARE_TEST(busy, an_overflow_of_completions_loses_nothing) {
    enum {
        PAIRS = 40
    };
    pro_loop *loop = test_loop(&(pro_loop_options){.ring_entries = 2, .completion_entries = 4});
    test_pair pairs[PAIRS];
    probe *receiving[PAIRS];
    for (size_t i = 0; i < PAIRS; i++) {
        pairs[i] = unix_pair(loop);
        make_busy(pairs[i], 6);
        receiving[i] = start(loop, pro_recv_each(pairs[i].near));
    }
    for (uint64_t round = 1; round <= 12; round++) {
        settle(loop);
        for (size_t i = 0; i < PAIRS; i++)
            CHECK_EQ(push(pairs[i].far, "x", 1), 1);
        for (size_t i = 0; i < PAIRS; i++)
            AWAIT(loop, receiving[i]->bytes == round);
    }
    for (size_t i = 0; i < PAIRS; i++)
        CHECK_EQ(shutdown((int)pro_handle_fd(pairs[i].far), SHUT_WR), 0);
    for (size_t i = 0; i < PAIRS; i++)
        pro_handle_close(pairs[i].near);
    run_until_quiet(loop);
    for (size_t i = 0; i < PAIRS; i++)
        expect_end_on((int)pro_handle_fd(pairs[i].far));
}
