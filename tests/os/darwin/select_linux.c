/* FIFOs and devices, which macOS can wait for only with select. */
#include "imitation.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>

static test_pair fifo_pair(pro_loop *loop, int number) {
    char name[16];
    snprintf(name, sizeof name, "%d", number);
    CHECK_EQ(mkfifo(test_path(name), 0600), 0);
    test_pair pair = {.near = open_handle(loop, pro_open(test_path(name), 0, 0))};
    pair.far = open_handle(loop, pro_open(test_path(name), PRO_OPEN_WRITE, 0));
    return pair;
}

/* The limit only keeps a failure from hanging. */
static probe *start_limited(pro_loop *loop, pro_request request) {
    return start(loop, pro_timeout(request, 20 * PRO_SECOND));
}

static void expect_sleep(pro_loop *loop, const probe *waiting) {
    settle(loop);
    CHECK_LE(turns_during(loop, 50 * PRO_MILLISECOND), 10);
    CHECK_EQ(waiting->finals, 0);
}

BARE_TEST(fifo, readers_each_hear_of_their_own_end) {
    pro_loop *loop = darwin_loop(NULL);
    test_pair pairs[40];
    probe *reading[COUNT_OF(pairs)];
    for (int i = 0; i < (int)COUNT_OF(pairs); i++) {
        pairs[i] = fifo_pair(loop, i);
        reading[i] = start_limited(loop, pro_recv_each(pairs[i].near));
    }
    expect_sleep(loop, reading[0]);
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        size_t which = i * 7 % COUNT_OF(pairs);
        CHECK_EQ(reading[which]->finals, 0);
        if (i % 4 == 3) {
            pro_handle_close(pairs[which].near);
            CHECK_ERROR(finish(reading[which]), PRO_ECANCELED);
            continue;
        }
        send_text(pairs[which].far, "hello");
        pro_handle_close(pairs[which].far);
        CHECK_ERROR(finish(reading[which]), PRO_EOF);
        CHECK_EQ(reading[which]->bytes, 5);
    }
}

BARE_TEST(fifo, a_stalled_writer_hears_that_the_reader_has_gone) {
    pro_loop *loop = darwin_loop(NULL);
    test_pair pair = fifo_pair(loop, 0);
    probe *writing = start_limited(loop, pro_write(pair.far, test_alloc(2 << 20), 2 << 20));
    expect_sleep(loop, writing);
    pro_handle_close(pair.near);
    CHECK_ERROR(finish(writing), PRO_EPIPE);
}

BARE_TEST(fifo, keeps_no_socket_or_pipe_waiting_nor_hides_its_hang_up) {
    pro_loop *loop = darwin_loop(NULL);
    probe *idle = start(loop, pro_recv(fifo_pair(loop, 0).near));
    test_pair socket = tcp_pair(loop), pipe = pipe_pair(loop);
    probe *reading = start_limited(loop, pro_read(socket.near, test_alloc(1), 1));
    probe *watching = start_limited(loop, pro_ready(pipe.near, PRO_READABLE));
    expect_sleep(loop, reading);
    send_text(socket.far, "x");
    CHECK_BYTES(finish(reading), 1);
    pro_handle_close(pipe.far);
    CHECK(finish(watching).number & PRO_HANGUP);
    CHECK_EQ(idle->finals, 0);
}

BARE_TEST(fifo, may_have_a_number_beyond_an_fd_set) {
    struct rlimit limit;
    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = limit.rlim_max;
    CHECK_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
    pro_loop *loop = darwin_loop(NULL);
    test_pair pair = fifo_pair(loop, 0);
    int high = fcntl((int)pro_handle_fd(pair.near), F_DUPFD_CLOEXEC, 2 * FD_SETSIZE + 1);
    if (high < 0)
        SKIP("this process may not have so many descriptors");
    probe *reading = start_limited(loop, pro_recv(adopt(loop, high, PRO_ADOPT_OWN)));
    expect_sleep(loop, reading);
    pro_handle_close(pair.far);
    CHECK_ERROR(finish(reading), PRO_EOF);
}

BARE_TEST(fifo, that_is_closed_behind_the_loop_fails_alone) {
    pro_loop *loop = darwin_loop(NULL);
    test_pair pair = fifo_pair(loop, 0);
    int borrowed = dup((int)pro_handle_fd(pair.near));
    probe *other = start(loop, pro_recv(pair.near));
    probe *reading = start_limited(loop, pro_recv(adopt(loop, borrowed, 0)));
    settle(loop);
    close(borrowed);
    CHECK_ERROR(finish(reading), PRO_EBADF);
    CHECK_EQ(other->finals, 0);
}

BARE_TEST(fifo, wakes_the_host_of_an_embedded_kqueue) {
    pro_loop *loop = darwin_loop(&(pro_loop_options){.embedded = true});
    pro_fd fd;
    if (pro_loop_fd(loop, &fd) == PRO_ENOTSUP)
        SKIP("on poll, the host watches the descriptors itself");
    test_pair pair = fifo_pair(loop, 0);
    int writer = dup((int)pro_handle_fd(pair.far));
    CHECK_OK(pro_block_on(loop, pro_close(pair.far)));
    probe *reading = start(loop, pro_recv(pair.near));
    settle(loop);
    close(writer);
    while (!reading->finals) {
        CHECK_EQ(poll(&(struct pollfd){.fd = (int)fd, .events = POLLIN}, 1, 20000), 1);
        CHECK_OK(pro_loop_run_ready(loop));
    }
    CHECK_ERROR(reading->result, PRO_EOF);
}

BARE_TEST(terminal, that_poll_refuses_is_waited_for_and_can_be_cancelled) {
    pro_loop *loop = darwin_loop(NULL);
    int keyboard = posix_openpt(O_RDWR | O_NOCTTY);
    if (keyboard < 0)
        SKIP("this machine has no pseudo-terminals");
    CHECK(grantpt(keyboard) == 0 && unlockpt(keyboard) == 0);
    pro_handle *typist = adopt(loop, keyboard, PRO_ADOPT_OWN | PRO_ADOPT_NONBLOCK);
    for (int flags = O_NONBLOCK, round = 0; round < 2; flags = 0, round++) {
        pro_handle *terminal =
            adopt(loop, open(ptsname(keyboard), O_RDWR | O_NOCTTY | flags), PRO_ADOPT_OWN);
        probe *reading = start_limited(loop, pro_read(terminal, test_alloc(8), 8));
        expect_sleep(loop, reading);
        pro_cancel(&reading->op);
        CHECK_ERROR(finish(reading), PRO_ECANCELED);
        reading = start_limited(loop, pro_read(terminal, test_alloc(8), 8));
        settle(loop);
        send_text(typist, "yes\n");
        CHECK_BYTES(finish(reading), 4);
    }
}
