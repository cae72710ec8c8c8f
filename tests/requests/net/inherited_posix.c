/* Sockets that a process inherits, and listeners that it shares. */
#include "core/handle.h"
#include "support/common.h"
#include "support/posix.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

enum {
    FIRST = 3
};

static void announce(const char *count, const char *names) {
    char id[32];
    snprintf(id, sizeof id, "%ld", (long)getpid());
    CHECK_EQ(setenv("LISTEN_PID", id, 1), 0);
    CHECK_EQ(setenv("LISTEN_FDS", count, 1), 0);
    CHECK_EQ(names ? setenv("LISTEN_FDNAMES", names, 1) : unsetenv("LISTEN_FDNAMES"), 0);
}

static int blocking_listener(void) {
    pro_address address;
    CHECK_OK(pro_address_parse(&address, "127.0.0.1:0"));
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK_EQ(bind(fd, (const struct sockaddr *)address.native, address.size), 0);
    CHECK_EQ(listen(fd, 8), 0);
    return fd;
}

static void place(int fd, int number) {
    CHECK_EQ(dup2(fd, number), number);
    if (fd != number)
        close(fd);
}

/* For a forked child: gives it a listener, a file, a UDP socket and a listener, and then a loop. */
static pro_loop *loop_with_inheritance(const char *names) {
    place(blocking_listener(), FIRST);
    place(open("/dev/null", O_RDONLY), FIRST + 1);
    place(socket(AF_INET, SOCK_DGRAM, 0), FIRST + 2);
    place(blocking_listener(), FIRST + 3);
    announce("4", names);
    return test_loop(NULL);
}

static pro_handle *expect_inherited(pro_loop *loop, const char *name, int fd) {
    pro_handle *socket;
    CHECK_OK(pro_socket_inherit(loop, name, &socket));
    CHECK_EQ(pro_handle_fd(socket), fd);
    CHECK_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
    return keep(socket);
}

static void expect_none(pro_loop *loop, const char *name, int error) {
    pro_handle *socket = (pro_handle *)loop;
    CHECK_ERROR(pro_socket_inherit(loop, name, &socket), error);
    CHECK(!socket);
}

static void take_in_order(void *arg) {
    (void)arg;
    pro_loop *loop = loop_with_inheritance(NULL);
    pro_handle *listener = expect_inherited(loop, NULL, FIRST);
    CHECK_EQ(pro_handle_type_of(expect_inherited(loop, "unknown", FIRST + 2)),
             PRO_HANDLE_DATAGRAM_SOCKET);
    expect_inherited(loop, NULL, FIRST + 3);
    expect_none(loop, NULL, PRO_ENOTSOCK);
    CHECK_EQ(fcntl(FIRST + 1, F_GETFD), 0);
    send_text(connect_to(loop, listener), "hello");
    expect_text(open_handle(loop, pro_accept(listener)), "hello");
}

BARE_TEST(inherited, sockets_are_taken_in_order_and_once) {
    in_child(take_in_order, NULL);
}

static void take_by_name(void *arg) {
    (void)arg;
    pro_loop *loop = loop_with_inheritance("web:log:webrtc:web");
    expect_none(loop, "we", PRO_ENOENT);
    expect_none(loop, "log", PRO_ENOTSOCK);
    expect_inherited(loop, "web", FIRST);
    pro_handle *second = expect_inherited(loop, "web", FIRST + 3);
    CHECK_OK(pro_block_on(loop, pro_close(second)));
    expect_none(loop, "web", PRO_ETAKEN);
    expect_inherited(loop, "webrtc", FIRST + 2);
}

BARE_TEST(inherited, sockets_are_found_by_name) {
    in_child(take_by_name, NULL);
}

static void close_shared(void *arg) {
    (void)arg;
    pro_loop *loop = loop_with_inheritance(NULL);
    int other = dup(FIRST);
    CHECK_OK(pro_block_on(loop, pro_close(expect_inherited(loop, NULL, FIRST))));
    CHECK(fcntl(other, F_GETFL) & O_NONBLOCK);
    pro_handle *listener = adopt(loop, other, PRO_ADOPT_OWN);
    connect_to(loop, listener);
    open_handle(loop, pro_accept(listener));
}

BARE_TEST(inherited, closing_one_leaves_it_listening_and_non_blocking_for_others) {
    in_child(close_shared, NULL);
}

static void take_without_memory(void *arg) {
    (void)arg;
    pro_loop *loop = loop_with_inheritance(NULL);
    memory_fail_after(0);
    expect_none(loop, NULL, PRO_ENOMEM);
    CHECK(memory_restore());
    expect_inherited(loop, NULL, FIRST);
}

BARE_TEST(inherited, lack_of_memory_loses_no_socket) {
    in_child(take_without_memory, NULL);
}

TEST(inherited, what_was_meant_for_another_process_is_ignored) {
    announce("1", NULL);
    CHECK_EQ(setenv("LISTEN_PID", getpid() == 1 ? "2" : "1", 1), 0);
    expect_none(loop, NULL, PRO_ENOENT);
    CHECK_EQ(unsetenv("LISTEN_PID"), 0);
    expect_none(loop, NULL, PRO_ENOENT);
    announce("0", "");
    expect_none(loop, NULL, PRO_ENOENT);
}

TEST(inherited, malformed_variables_are_an_error) {
    static const char *const counts[] = {"", "-1", " 1", "1x", "99999999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        announce(counts[i], NULL);
        expect_none(loop, NULL, PRO_EINVAL);
    }
    announce("1", "one:two");
    expect_none(loop, NULL, PRO_EINVAL);
    announce("1", NULL);
    CHECK_EQ(setenv("LISTEN_PID", "me", 1), 0);
    expect_none(loop, NULL, PRO_EINVAL);
    expect_none(NULL, NULL, PRO_EINVAL);
    CHECK_ERROR(pro_socket_inherit(loop, NULL, NULL), PRO_EINVAL);
}

static bool is_shared(const pro_handle *handle) {
    return handle->io.descriptor.traits & TRAIT_SHARED;
}

static void take_a_shared_listener(void *arg) {
    (void)arg;
    CHECK(is_shared(expect_inherited(loop_with_inheritance(NULL), NULL, FIRST)));
}

TEST(inherited, every_listener_that_another_process_may_hold_is_marked_shared) {
    in_child(take_a_shared_listener, NULL);
    CHECK(is_shared(adopt(loop, blocking_listener(), PRO_ADOPT_OWN)));

    pro_handle *passed = tcp_listener(loop), *given[] = {tcp_listener(loop), NULL};
    CHECK(!is_shared(passed) && !is_shared(given[0]));
    test_pair pair = unix_pair(loop);
    CHECK_OK(pro_block_on(loop, pro_send_handles(pair.far, "x", 1, &passed, 1)));
    pro_result result = pro_block_on(loop, pro_recv_handles(pair.near, &(char){0}, 1, 1));
    CHECK_OK(result);
    CHECK(is_shared(passed) && is_shared(((pro_handle_list *)result.pointer)->handles[0]));
    pro_result_release(&result);

    result = pro_block_on(loop, pro_process_start((const char *const[]){"true", NULL},
                                                  &(pro_process_options){.handles = given}));
    CHECK_OK(result);
    CHECK(is_shared(given[0]));
    CHECK_OK(pro_block_on(loop, pro_process_wait(result.pointer, NULL)));
    pro_result_release(&result);

    connect_to(loop, passed);
    CHECK(!is_shared(open_handle(loop, pro_accept(passed))));
}

/* The kernel may wake only one of the waiters, and that one may be about to give up. */
TEST(inherited, a_cancelled_accept_does_not_hide_a_client_from_another_loop) {
    int fd = blocking_listener();
    pro_loop *loops[] = {loop, test_loop(NULL)};
    pro_handle *listeners[] = {adopt(loops[0], fd, PRO_ADOPT_OWN | PRO_ADOPT_NONBLOCK),
                               adopt(loops[1], dup(fd), PRO_ADOPT_OWN)};
    pro_address address = address_of(listeners[0]);
    for (int leaving = 0; leaving < 2; leaving++) {
        probe *accepts[2];
        for (int i = 0; i < 2; i++) {
            accepts[i] = start(loops[i], pro_timeout(pro_accept(listeners[i]), 10 * PRO_SECOND));
            settle(loops[i]);
        }
        int client = socket(AF_INET, SOCK_STREAM, 0);
        CHECK_EQ(connect(client, (const struct sockaddr *)address.native, address.size), 0);
        pro_cancel(&accepts[leaving]->op);
        pro_result result = finish(accepts[leaving]);
        if (!result.error)
            pro_cancel(&accepts[!leaving]->op);
        pro_result other = finish(accepts[!leaving]);
        CHECK_OK(result.error ? other : result);
        pro_result_release(&result);
        pro_result_release(&other);
        close(client);
    }
}
