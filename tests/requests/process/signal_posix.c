/* Signals as requests. Each test sends them to its own process. */
#include "support/group.h"
#include "support/posix.h"

#include <signal.h>

typedef void disposition(int);

static atomic_int caught;

static void catch_it(int native) {
    (void)native;
    caught++;
}

static disposition *disposition_of(int native) {
    struct sigaction current;
    CHECK_EQ(sigaction(native, NULL, &current), 0);
    return current.sa_handler;
}

static void set_disposition(int native, disposition *handler) {
    CHECK_EQ(sigaction(native, &(struct sigaction){.sa_handler = handler}, NULL), 0);
}

static void unsubscribe(probe *subscriber) {
    pro_cancel(&subscriber->op);
    CHECK_ERROR(finish(subscriber), PRO_ECANCELED);
}

TEST(signal, each_that_can_be_caught_is_delivered) {
    for (unsigned signal = PRO_SIGINT; signal <= PRO_SIGCONT; signal <<= 1) {
        int native = pro_signal_to_native(signal);
        CHECK_EQ(pro_signal_from_native(native), signal);
        disposition *before = disposition_of(native);
        probe *waiting = start(loop, pro_signal(signal | PRO_SIGUSR2));
        raise(native);
        CHECK_OK(finish(waiting));
        CHECK_EQ(waiting->result.number, signal);
        CHECK(disposition_of(native) == before);
    }
}

TEST(signal, the_others_are_refused) {
    const unsigned bad[] = {0, PRO_SIGKILL, PRO_SIGINT | PRO_SIGSEGV, PRO_SIGCONT << 1};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        CHECK_ERROR(pro_block_on(loop, pro_signal(bad[i])), PRO_EINVAL);
        CHECK_ERROR(finish(start(loop, pro_signal_each(bad[i]))), PRO_EINVAL);
    }
    CHECK_TEXT(pro_signal_name(PRO_SIGKILL), "SIGKILL");
    CHECK(!pro_signal_name(PRO_SIGINT | PRO_SIGTERM));
    CHECK_EQ(pro_signal_from_native(SIGURG), 0);
}

TEST(signal, every_subscriber_gets_it_and_the_last_restores_the_disposition) {
    set_disposition(SIGUSR1, catch_it);
    probe *first = start(loop, pro_signal_each(PRO_SIGUSR1));
    probe *second = start(test_loop(NULL), pro_signal_each(PRO_SIGUSR1 | PRO_SIGHUP));
    probe *bystander = start(loop, pro_signal_each(PRO_SIGHUP));
    for (unsigned sent = 1; sent <= 3; sent++) {
        raise(SIGUSR1);
        RUN_UNTIL(first->loop, first->results == sent);
        RUN_UNTIL(second->loop, second->results == sent);
    }
    unsubscribe(first);
    raise(SIGUSR1);
    RUN_UNTIL(second->loop, second->results == 4);
    CHECK_EQ(second->latest.number, PRO_SIGUSR1);
    CHECK(caught == 0 && bystander->results == 0);

    CHECK_OK(pro_loop_destroy(second->loop));
    raise(SIGUSR1);
    CHECK_EQ(caught, 1);
}

TEST(signal, a_disposition_set_meanwhile_stays) {
    probe *subscriber = start(loop, pro_signal_each(PRO_SIGUSR1));
    set_disposition(SIGUSR1, SIG_IGN);
    unsubscribe(subscriber);
    CHECK(disposition_of(SIGUSR1) == SIG_IGN);
}

TEST(signal, arrivals_merge_while_paused_and_none_hides_another) {
    probe *subscriber = start(loop, pro_signal_each(PRO_SIGUSR1 | PRO_SIGUSR2));
    pro_pause(&subscriber->op);
    for (int i = 0; i < 100; i++)
        raise(i ? SIGUSR1 : SIGUSR2);
    settle(loop);
    CHECK_LE(turns_during(loop, 20 * PRO_MILLISECOND), 10);
    CHECK_EQ(subscriber->results, 0);
    pro_resume(&subscriber->op);
    RUN_UNTIL(loop, subscriber->results >= 2);
    settle(loop);
    CHECK_EQ(subscriber->results, 2);
    CHECK_EQ(subscriber->latest.number, PRO_SIGUSR2);
}

TEST(signal, one_that_beat_the_cancel_is_reported) {
    probe *waiting = start(loop, pro_signal(PRO_SIGTERM));
    raise(SIGTERM);
    pro_cancel(&waiting->op);
    CHECK_OK(finish(waiting));
    CHECK_EQ(waiting->result.number, PRO_SIGTERM);
}

TEST(signal, a_subscription_without_a_descriptor_changes_nothing) {
    set_disposition(SIGUSR1, SIG_IGN);
    settle(loop);
    allow_descriptors(0);
    CHECK_ERROR(pro_block_on(loop, pro_signal(PRO_SIGUSR1)), PRO_EMFILE);
    CHECK(disposition_of(SIGUSR1) == SIG_IGN);
    allow_descriptors(64);
}

static pro_result await_signals(void *count) {
    for (int i = 0; i < 20; i++) {
        pro_result result = pro_await(pro_signal(PRO_SIGUSR1));
        if (result.error)
            return result;
        ++*(int *)count;
    }
    return (pro_result){0};
}

TEST(signal, loops_with_signals_blocked_subscribe_and_leave_amid_a_flood) {
    set_disposition(SIGUSR1, SIG_IGN);
    pro_group *group = group_of_size(2);
    int counts[2] = {0};
    probe *first = start(loop, pro_group_fiber(group, 0, await_signals, &counts[0], NULL));
    probe *second = start(loop, pro_group_fiber(group, 1, await_signals, &counts[1], NULL));
    while (!first->finals || !second->finals) {
        raise(SIGUSR1);
        CHECK_OK(pro_loop_run_once(loop, 50 * PRO_MICROSECOND));
    }
    CHECK_EQ(counts[0] + counts[1], 40);
    CHECK(disposition_of(SIGUSR1) == SIG_IGN);
}

static void catch_in_child(void *arg) {
    (void)arg;
    raise(SIGUSR1);
    CHECK_EQ(caught, 1);
}

TEST(signal, a_forked_child_has_the_earlier_disposition) {
    set_disposition(SIGUSR1, catch_it);
    probe *subscriber = start(loop, pro_signal_each(PRO_SIGUSR1));
    in_child(catch_in_child, NULL);
    settle(loop);
    CHECK_EQ(subscriber->results, 0);
    raise(SIGUSR1);
    RUN_UNTIL(loop, subscriber->results == 1);
}

static void try_group(void *group) {
    pro_group_stop(group);
    CHECK_ERROR(pro_group_join(group), PRO_EFORKED);
    CHECK_ERROR(pro_group_destroy(group), PRO_EFORKED);
}

TEST(group, a_forked_child_is_refused_and_stops_nothing) {
    pro_group *group = group_of_size(1);
    in_child(try_group, group);
    CHECK_OK(pro_block_on(loop, pro_group_call(group, 0, fail_own_loop, NULL)));
}
