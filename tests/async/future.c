#include "support/async.h"

TEST(future, an_owned_value_is_taken_once) {
    int releases = 0;
    pro_future *future = pro_future_delayed(loop, PRO_MILLISECOND, counted_value(&releases));
    CHECK_ERROR(pro_future_peek(future), PRO_EAGAIN);
    CHECK_EQ(pro_block_on(loop, pro_future_watch(future)).type, PRO_VALUE_NONE);
    CHECK(pro_block_on(loop, pro_future_wait(future)).pointer == &releases);
    CHECK_ERROR(pro_future_take(future), PRO_ETAKEN);
    pro_future_release(future);
    settle(loop);
    CHECK_EQ(releases, 0);
}

TEST(future, dropping_one_releases_its_value_and_cancels_nothing) {
    int releases = 0;
    test_pair pair = unix_pair(loop);
    pro_future_release(pro_async(loop, pro_write(pair.far, "sent", 4)));
    pro_future_release(pro_future_delayed(loop, 0, counted_value(&releases)));
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(releases, 1);
    expect_text(pair.near, "sent");
}

TEST(future, cancelling_a_wait_detaches_only_that_waiter) {
    pro_promise *promise;
    pro_future *future = pro_promise_create(loop, &promise);
    probe *patient = start(loop, pro_future_wait(future));
    start_and_cancel(loop, pro_future_wait(future));
    pro_future_release(future);
    CHECK_OK(pro_promise_settle(promise, pro_result_of_number(7)));
    pro_promise_release(promise);
    CHECK_EQ(finish(patient).number, 7);
}

TEST(future, a_join_or_timeout_cancels_the_source) {
    int releases = 0;
    pro_future *slow = pro_future_delayed(loop, HOUR, counted_value(&releases));
    CHECK_ERROR(pro_block_on(loop, pro_timeout(pro_future_consume(slow), 1000)), PRO_ETIMEDOUT);
    CHECK_EQ(releases, 1);
    slow = pro_map(pro_async(loop, pro_never()), add_one, NULL);
    CHECK_ERROR(outcome_of(loop, pro_future_timeout(slow, PRO_MILLISECOND)), PRO_ETIMEDOUT);
    CHECK_OK(outcome_of(loop, pro_future_timeout(pro_async(loop, pro_nop()), HOUR)));
}

static void take_turn(pro_future *future, pro_result result, void *arg) {
    static int turn;
    CHECK(pro_future_is_settled(future));
    CHECK_EQ(result.number, 7);
    *(int *)arg = ++turn;
}

TEST(future, listeners_run_later_and_in_order) {
    int turns[3] = {0};
    pro_future *future = ready_number(loop, 7);
    for (int i = 0; i < 3; i++)
        CHECK_OK(pro_future_listen(future, take_turn, &turns[i]));
    pro_future_release(future);
    CHECK_EQ(turns[0], 0);
    CHECK_OK(pro_loop_run(loop));
    for (int i = 0; i < 3; i++)
        CHECK_EQ(turns[i], i + 1);
}

static void count_unseen(pro_loop *loop, pro_result result, const char *source, void *count) {
    (void)loop;
    CHECK_ERROR(result, PRO_EIO);
    CHECK_TEXT(source, "future");
    count_call(count);
}

TEST(future, only_an_unseen_error_reaches_the_hook) {
    int unseen = 0;
    CHECK_OK(pro_loop_on_unseen_error(loop, count_unseen, &unseen));
    CHECK_ERROR(outcome_of(loop, pro_async(loop, pro_fail(PRO_EIO))), PRO_EIO);
    pro_future_release(pro_async(loop, pro_fail(PRO_ECANCELED)));
    pro_future_release(pro_map(pro_async(loop, pro_fail(PRO_EIO)), add_one, NULL));
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(unseen, 1);
}

TEST(future, misuse_is_refused) {
    CHECK_ERROR(outcome_of(loop, pro_async(loop, pro_interval(1))), PRO_EINVAL);
    CHECK_ERROR(outcome_of(loop, pro_async(NULL, pro_nop())), PRO_EINVAL);
    CHECK_ERROR(outcome_of(loop, pro_then(ready_number(loop, 1), NULL, NULL)), PRO_EINVAL);
    CHECK_ERROR(outcome_of(loop, ready_number(test_loop(NULL), 1)), PRO_EINVAL);
}

TEST(future, allocates_nothing_once_warm) {
    uint64_t warm = 0;
    for (int round = 0; round < 1000; round++) {
        if (round == 10)
            warm = memory_allocations();
        pro_promise *promise;
        pro_future *promised = pro_promise_create(loop, &promise);
        CHECK_OK(pro_promise_settle(promise, pro_result_of_number(1)));
        pro_promise_release(promise);
        CHECK_EQ(outcome_of(loop, pro_map(promised, add_one, NULL)).number, 2);
    }
    CHECK_EQ(memory_allocations(), warm);
}
