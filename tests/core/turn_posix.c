/* How a loop spends its time: beside a fiber that computes, and spinning before it sleeps. */
#include "support/pressure.h"

#include <stdlib.h>

static struct {
    unsigned slices;
    bool stop;
    void (*in_third_slice)(void);
    pro_loop *loop;
} computing;

static pro_result compute(void *arg) {
    (void)arg;
    while (!computing.stop) {
        if (++computing.slices == 3)
            computing.in_third_slice();
        for (pro_time end = pro_now() + PRO_MILLISECOND; pro_now() < end;)
            continue;
        if (pro_yield())
            break;
    }
    return (pro_result){0};
}

/* Returns how many slices began after the one that called `act`, until something set `stop`. */
static unsigned slices_after(pro_loop *loop, void (*act)(void)) {
    computing.loop = loop;
    computing.in_third_slice = act;
    CHECK_OK(pro_block_on(loop, pro_fiber_run(compute, NULL, NULL)));
    return computing.slices - 3;
}

static size_t awaited;

static void count_down(pro_op *op, pro_result result, void *arg) {
    (void)op, (void)arg;
    CHECK_OK(result);
    pro_result_release(&result);
    computing.stop = --awaited == 0;
}

static void start_timer(void) {
    static pro_op timer;
    awaited = 1;
    CHECK_OK(pro_submit(computing.loop, &timer, pro_sleep(PRO_MILLISECOND), count_down, NULL));
}

TEST(slices, a_due_timer_runs_within_5) {
    CHECK_LE(slices_after(loop, start_timer), 5);
}

static test_pair sockets[1000];

static void make_all_ready(void) {
    for (size_t i = 0; i < COUNT_OF(sockets); i++)
        CHECK_EQ(push(sockets[i].far, "x", 1), 1);
}

POOL_TEST(slices, a_thousand_ready_sockets_are_served_within_50) {
    allow_descriptors(2 * COUNT_OF(sockets) + 64);
    pro_loop *loop = make_loop(NULL);
    if (pro_loop_describe(loop).features & PRO_FEATURE_SQPOLL)
        SKIP("a polling thread's share of the CPU is up to the scheduler");
    awaited = COUNT_OF(sockets);
    for (size_t i = 0; i < COUNT_OF(sockets); i++) {
        sockets[i] = unix_pair(loop);
        CHECK_OK(pro_submit(loop, test_alloc(sizeof(pro_op)), pro_recv(sockets[i].near), count_down,
                            NULL));
    }
    run_until_quiet(loop);
    CHECK_LE(slices_after(loop, make_all_ready), 50);
}

static pro_time spin_given(const char *variable, pro_time option) {
    CHECK_EQ(setenv("PROACTOR_SPIN_US", variable, 1), 0);
    return pro_loop_describe(test_loop(&(pro_loop_options){.spin = option})).spin;
}

BARE_TEST(spin, comes_from_the_option_or_else_the_environment) {
    CHECK_EQ(spin_given("", 0), 0);
    CHECK_EQ(spin_given("0", 0), 0);
    CHECK_EQ(spin_given("50", 0), 50 * PRO_MICROSECOND);
    CHECK_EQ(spin_given("1000000", 0), PRO_SECOND);
    CHECK_EQ(spin_given("50", 7), 7);
    CHECK_EQ(spin_given("50", -1), 0);
}

BARE_TEST(spin, refuses_bad_values_by_name) {
    static const char *const bad[] = {"-1", "1000001", "5us", "x", "1.5", "99999999999999999999"};
    pro_loop *loop;
    pro_reason why;
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        CHECK_EQ(setenv("PROACTOR_SPIN_US", bad[i], 1), 0);
        CHECK_ERROR(pro_loop_create(&loop, NULL, &why), PRO_EINVAL);
        CHECK_CONTAINS(why.text, "PROACTOR_SPIN_US");
        CHECK_CONTAINS(why.text, bad[i]);
    }
    CHECK_ERROR(pro_loop_create(&loop, &(pro_loop_options){.spin = PRO_SECOND + 1}, &why),
                PRO_EINVAL);
    CHECK_CONTAINS(why.text, "spin");
}

static uint64_t system_calls_during(pro_loop *loop, pro_time duration) {
    uint64_t before = pro_loop_get_stats(loop).system_calls;
    turns_during(loop, duration);
    return pro_loop_get_stats(loop).system_calls - before;
}

/* A ring can spin without system calls, so this is for the reactors to show. */
BARE_TEST(spin, stops_with_the_traffic) {
    pro_loop *loop = test_loop(&(pro_loop_options){.spin = 5 * PRO_MILLISECOND});
    test_pair pair = unix_pair(loop);
    probe *receiving = start(loop, pro_recv_each(pair.near));
    for (int round = 0; round < 2; round++) {
        settle(loop);
        uint64_t before = receiving->bytes;
        CHECK_EQ(push(pair.far, "x", 1), 1);
        AWAIT(loop, receiving->bytes > before);
        turns_during(loop, 10 * PRO_MILLISECOND);
        for (int i = 0; i < 3; i++)
            CHECK_LE(system_calls_during(loop, 10 * PRO_MILLISECOND), 8);
    }
}

static void count_post(pro_loop *loop, void *count) {
    (void)loop;
    ++*(int *)count;
}

/* On poll, every look is a system call. A loop that has lost the CPU may make only one. */
BARE_TEST(spin, polls_after_traffic) {
    pro_loop *loop = test_loop(&(pro_loop_options){.backend = "poll", .spin = PRO_SECOND});
    pro_inbox *inbox = pro_loop_inbox(loop);
    int posts = 0;
    for (uint64_t calls = 0; calls < 20;) {
        CHECK_LE(posts, 100);
        CHECK_OK(pro_post(inbox, count_post, &posts));
        CHECK_OK(pro_loop_run_once(loop, PRO_FOREVER));
        calls = system_calls_during(loop, 5 * PRO_MILLISECOND);
    }
    pro_inbox_release(inbox);
}
