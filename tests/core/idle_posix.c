/* A loop with nothing to do gives its memory back, and sleeps. */
#include "support/pressure.h"

#include <poll.h>

POOL_TEST(idle, memory_returns_after_a_burst_and_then_no_timer_is_left) {
    pro_loop *loop = make_loop(NULL);
    test_pair pair = unix_pair(loop);
    start_echo(pair.near, true);
    fill_pool(loop, 1);
    unfill_pool(SIZE_MAX);
    CHECK_EQ(pro_loop_get_stats(loop).buffer_bytes_idle, 16 * MIB);
    /* A little traffic must not keep the rest alive. Ten waits of a second is the promise. */
    for (int second = 0; pro_loop_get_stats(loop).buffer_bytes_idle > MIB; second++) {
        CHECK_LE(second, 9);
        send_text(pair.far, "a little");
        expect_text(pair.far, "a little");
        CHECK_LE(turns_during(loop, PRO_SECOND), 20);
    }
    CHECK_LE(pro_loop_get_stats(loop).buffers_allocated, 8);
    CHECK_EQ(pro_loop_get_stats(loop).timers_armed, 0);
}

static probe *starve_a_receive(pro_loop *loop) {
    test_pair pair = unix_pair(loop);
    fill_pool(loop, 16);
    CHECK_EQ(push(pair.far, "x", 1), 1);
    probe *receiving = start(loop, pro_recv_each(pair.near));
    while (!pro_loop_get_stats(loop).receivers_starved)
        settle(loop);
    return receiving;
}

POOL_TEST(idle, an_empty_pool_does_not_make_a_loop_spin) {
    pro_loop *loop = make_loop(&(pro_loop_options){.buffer_pool_bytes = 64 * KIB});
    probe *receiving = starve_a_receive(loop);
    uint64_t calls = pro_loop_get_stats(loop).system_calls;
    CHECK_LE(turns_during(loop, 50 * PRO_MILLISECOND), 10);
    CHECK_LE(pro_loop_get_stats(loop).system_calls - calls, 20);
    unfill_pool(1);
    AWAIT(loop, receiving->bytes == 1);
}

/* Waits as a host would, and says whether the loop asked for a run within `milliseconds`. */
static bool wants_a_run(pro_loop *loop, int milliseconds) {
    pro_watch watches[8];
    struct pollfd fds[COUNT_OF(watches)];
    size_t count;
    CHECK_OK(pro_loop_watches(loop, watches, COUNT_OF(watches), &count));
    CHECK_LE(count, COUNT_OF(watches));
    for (size_t i = 0; i < count; i++)
        fds[i] = (struct pollfd){.fd = (int)watches[i].fd,
                                 .events = watches[i].events & PRO_READABLE ? POLLIN : POLLOUT};
    return pro_loop_timeout(loop) == 0 || poll(fds, (nfds_t)count, milliseconds) != 0;
}

POOL_TEST(idle, an_empty_pool_lets_a_host_sleep_until_a_buffer_returns) {
    pro_loop *loop =
        make_loop(&(pro_loop_options){.buffer_pool_bytes = 64 * KIB, .embedded = true});
    probe *receiving = starve_a_receive(loop);
    for (int runs = 0; runs == 0 || wants_a_run(loop, 20); runs++) {
        CHECK_LE(runs, 5);
        CHECK_OK(pro_loop_run_ready(loop));
    }
    unfill_pool(1);
    while (!receiving->bytes) {
        CHECK(wants_a_run(loop, 60000));
        CHECK_OK(pro_loop_run_ready(loop));
    }
}

TEST(idle, a_connection_that_was_busy_costs_under_512_bytes) {
    enum {
        PAIRS = 100
    };
    allow_descriptors(2 * PAIRS + 64);
    int peers[PAIRS];
    pro_buffer_release(pro_buffer_take(loop));
    settle(loop);
    uint64_t before = memory_in_use() - pro_loop_get_stats(loop).buffer_bytes_idle;
    for (size_t i = 0; i < PAIRS; i++) {
        int fds[2];
        CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, fds), 0);
        peers[i] = fds[1];
        pro_handle *socket = adopt(loop, fds[0], PRO_ADOPT_OWN | PRO_ADOPT_NONBLOCK);
        probe *receiving = start(loop, pro_recv_each(socket));
        for (uint64_t sent = 1; sent <= 70; sent++) {
            CHECK_OK(pro_loop_run_once(loop, 0));
            CHECK_EQ(write(peers[i], "x", 1), 1);
            AWAIT(loop, receiving->bytes == sent);
        }
    }
    run_until_quiet(loop);
    CHECK_EQ(bytes_lent(loop), 0);
    uint64_t used = memory_in_use() - pro_loop_get_stats(loop).buffer_bytes_idle - before;
    CHECK_LE(used / PAIRS + sizeof(pro_op), 511);
    for (size_t i = 0; i < PAIRS; i++)
        close(peers[i]);
}
