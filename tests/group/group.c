/* Starting a group, running things on its loops, and ending it. */
#include "support/group.h"
#include "support/common.h"

#include <stdio.h>

enum {
    LOOPS = 3
};

/* What the hooks saw. */
static PER_TEST struct {
    size_t started;
    atomic_size_t drained;
    atomic_size_t ended;
    int errors[LOOPS];
} seen;

/* `excuse` makes the last loop fail, and is its reason unless empty. */
static int note_start(pro_loop *loop, size_t index, void *excuse, pro_reason *why) {
    CHECK_EQ(index, seen.started++);
    CHECK_EQ(pro_group_index(loop), index);
    CHECK_OK(pro_block_on(loop, pro_nop()));
    if (!excuse || index < LOOPS - 1)
        return 0;
    snprintf(why->text, sizeof why->text, "%s", (const char *)excuse);
    return PRO_EACCES;
}

static void note_drain(pro_loop *loop, size_t index, void *arg) {
    (void)arg;
    CHECK_EQ(pro_group_index(loop), index);
    seen.drained++;
}

static void note_end(size_t index, int error, void *arg) {
    (void)arg;
    seen.errors[index] = error;
    seen.ended++;
}

static const pro_group_options observed = {
    .size = LOOPS, .on_start = note_start, .on_drain = note_drain, .on_end = note_end};

static pro_result tell_index(pro_loop *loop, void *group) {
    CHECK(pro_group_of(loop) == group);
    return pro_result_of_number((int64_t)pro_group_index(loop));
}

static pro_request ask_index(pro_group *group, size_t index) {
    return pro_group_call(group, index, tell_index, group);
}

/* A fiber that waits until it is `released` or cancelled. */
typedef struct sleeper {
    atomic_bool started;
    atomic_bool released;
    int outcome;
} sleeper;

static pro_result sleep_on(void *arg) {
    sleeper *self = arg;
    self->started = true;
    while (!self->outcome && !self->released)
        self->outcome = pro_await(pro_sleep(PRO_MILLISECOND)).error;
    return pro_result_of_error(self->outcome);
}

static probe *occupy(pro_loop *loop, pro_group *group, size_t index, sleeper *occupant) {
    probe *running = start(loop, pro_group_fiber(group, index, sleep_on, occupant, NULL));
    SLEEP_UNTIL(loop, occupant->started);
    return running;
}

/* Starting */

TEST(group, has_a_loop_for_each_cpu_by_default) {
    if (pro_cpu_count() > 64)
        SKIP("so many loops may need more descriptors than are allowed");
    pro_group *group = group_of_size(0);
    CHECK_EQ(pro_group_size(group), pro_cpu_count());
    for (size_t i = 0; i < pro_group_size(group); i++)
        CHECK_EQ(number_from(loop, ask_index(group, i)), i);
    CHECK(!pro_group_of(loop));
    CHECK(pro_group_index(loop) == SIZE_MAX);
}

static void expect_refusal(pro_group_options options, int error, const char *reason) {
    pro_loop_options each = test_options(options.loop);
    options.loop = &each;
    pro_group *group;
    pro_reason why;
    CHECK_ERROR(pro_group_create(&group, &options, &why), error);
    CHECK(!group);
    CHECK_CONTAINS(why.text, reason);
}

BARE_TEST(group, a_failed_start_reaches_the_caller_after_the_other_loops_have_ended) {
    pro_group_options options = observed;
    options.arg = (char[]){"no licence"};
    expect_refusal(options, PRO_EACCES, "no licence");
    CHECK_EQ(seen.ended, LOOPS - 1);

    seen.started = 0;
    options.arg = (char[]){""};
    expect_refusal(options, PRO_EACCES, "cannot start loop 2");
    expect_refusal((pro_group_options){.size = PRO_GROUP_MAX + 1}, PRO_EINVAL, "at most 1024");
    CHECK_ERROR(pro_group_create(NULL, NULL, NULL), PRO_EINVAL);
}

BARE_TEST(group, starts_or_fails_cleanly_wherever_memory_runs_out) {
    pro_loop_options each = test_options(NULL);
    pro_group_options options = {.size = 2, .loop = &each};
    int error = PRO_ENOMEM;
    for (uint64_t allowed = 0; error; allowed++) {
        pro_group *group;
        memory_fail_after(allowed);
        error = pro_group_create(&group, &options, NULL);
        memory_restore();
        CHECK(error == (group ? 0 : PRO_ENOMEM));
        CHECK_OK(pro_group_destroy(group));
        CHECK_EQ(memory_in_use(), 0);
    }
}

/* Running things */

static void tally_post(pro_loop *loop, void *counts) {
    ((size_t *)counts)[pro_group_index(loop)]++;
}

TEST(group, posts_run_on_the_chosen_loop) {
    pro_group *group = group_of_size(LOOPS);
    size_t counts[LOOPS] = {0};
    for (size_t i = 0; i < 60; i++)
        CHECK_OK(pro_group_post(group, i % 2 * 2, tally_post, counts));
    pro_group_drain(group, PRO_FOREVER);
    CHECK_OK(pro_block_on(loop, pro_group_wait(group)));
    CHECK(counts[0] == 30 && counts[1] == 0 && counts[2] == 30);
    CHECK_ERROR(pro_group_post(group, PRO_LEAST_LOADED, tally_post, counts), PRO_ECLOSED);
}

TEST(group, bad_arguments_are_refused) {
    pro_group *group = group_of_size(1);
    CHECK_ERROR(pro_group_post(group, 1, tally_post, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_group_post(group, 0, NULL, NULL), PRO_EINVAL);
    const pro_request bad[] = {ask_index(group, 1),
                               ask_index(NULL, 0),
                               pro_group_call(group, 0, NULL, NULL),
                               pro_group_fiber(group, 1, sleep_on, NULL, NULL),
                               pro_group_fiber(NULL, 0, sleep_on, NULL, NULL),
                               pro_group_wait(NULL),
                               pro_group_draining(NULL)};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CHECK_ERROR(pro_block_on(loop, bad[i]), PRO_EINVAL);
}

TEST(group, the_least_loaded_loop_is_chosen) {
    pro_group *group = group_of_size(LOOPS);
    sleeper *occupants = test_alloc(2 * sizeof(sleeper));
    occupy(loop, group, 0, &occupants[0]);
    occupy(loop, group, 2, &occupants[1]);
    for (int i = 0; i < 2 * LOOPS; i++) {
        SLEEP_UNTIL(loop, pro_group_load(group, 1) == 0);
        pro_future *answer = pro_async(loop, ask_index(group, PRO_LEAST_LOADED));
        CHECK_EQ(number_from(loop, pro_future_consume(answer)), 1);
    }
}

static pro_result connect_there(void *address) {
    return pro_await(pro_connect_to(address, NULL));
}

static pro_result take_buffer(pro_loop *loop, void *arg) {
    (void)arg;
    return (pro_result){.type = PRO_VALUE_BUFFER, .buffer = pro_buffer_take(loop)};
}

TEST(group, a_handle_in_a_result_moves_to_the_caller_but_a_buffer_cannot) {
    pro_group *group = group_of_size(1);
    pro_handle *listener = tcp_listener(loop);
    pro_address address = address_of(listener);
    pro_handle *moved = open_handle(loop, pro_group_fiber(group, 0, connect_there, &address, NULL));
    CHECK(pro_handle_loop(moved) == loop);
    send_text(moved, "moved");
    expect_text(open_handle(loop, pro_accept(listener)), "moved");
    CHECK_ERROR(pro_block_on(loop, pro_group_call(group, 0, take_buffer, NULL)), PRO_EINVAL);
}

static pro_result look_up(pro_loop *loop, void *key) {
    return pro_result_of_number(pro_context_get(loop, key) == key);
}

static pro_result look_up_in_fiber(void *key) {
    CHECK_TEXT(pro_fiber_name(pro_fiber_self()), "visitor");
    return look_up(pro_fiber_loop(), key);
}

TEST(group, the_callers_context_goes_along_and_does_not_stay) {
    static char key;
    pro_group *group = group_of_size(1);
    const pro_fiber_options options = {.name = "visitor"};
    for (int set = 1; set >= 0; set--) {
        CHECK_OK(pro_context_set(loop, &key, set ? &key : NULL, NULL));
        probe *call = start(loop, pro_group_call(group, 0, look_up, &key));
        probe *fiber = start(loop, pro_group_fiber(group, 0, look_up_in_fiber, &key, &options));
        pro_context_release(pro_context_swap(loop, NULL));
        CHECK_EQ(finish(call).number, set);
        CHECK_EQ(finish(fiber).number, set);
    }
}

TEST(group, a_cancel_or_deadline_reaches_the_fiber_and_waits_for_it) {
    pro_group *group = group_of_size(1);
    sleeper cancelled = {0};
    probe *running = occupy(loop, group, 0, &cancelled);
    pro_cancel(&running->op);
    CHECK_ERROR(finish(running), PRO_ECANCELED);
    CHECK_ERROR(cancelled.outcome, PRO_ECANCELED);

    for (pro_time limit = 0; limit <= PRO_MILLISECOND; limit += PRO_MILLISECOND) {
        sleeper late = {0};
        pro_request request = pro_group_fiber(group, 0, sleep_on, &late, NULL);
        CHECK_ERROR(pro_block_on(loop, pro_deadline(request, pro_now() + limit)), PRO_ETIMEDOUT);
        CHECK_ERROR(late.outcome, PRO_ETIMEDOUT);
    }
}

static void hold_loop(pro_loop *loop, void *released) {
    (void)loop;
    WAIT_UNTIL(*(atomic_bool *)released);
}

TEST(group, a_call_that_is_cancelled_before_its_turn_never_runs) {
    pro_group *group = group_of_size(1);
    atomic_bool released = false;
    CHECK_OK(pro_group_post(group, 0, hold_loop, &released));
    probe *call = start(loop, pro_group_call(group, 0, fail_own_loop, NULL));
    pro_cancel(&call->op);
    settle(loop);
    released = true;
    CHECK_ERROR(finish(call), PRO_ECANCELED);
    CHECK_EQ(number_from(loop, ask_index(group, 0)), 0);
}

/* Ending */

TEST(group, a_stop_cancels_what_runs_even_during_a_drain) {
    pro_group *group = test_group(observed);
    CHECK_EQ(seen.started, LOOPS);
    sleeper occupant = {0};
    probe *running = occupy(loop, group, 1, &occupant);
    CHECK_ERROR(pro_block_on(loop, pro_timeout(pro_group_draining(group), PRO_MILLISECOND)),
                PRO_ETIMEDOUT);
    pro_group_drain(group, PRO_FOREVER);
    pro_group_stop(group);
    CHECK_OK(pro_group_join(group));
    CHECK_EQ(seen.ended, LOOPS);
    CHECK(occupant.outcome);
    CHECK_ERROR(finish(running), occupant.outcome);
    CHECK_ERROR(pro_block_on(loop, ask_index(group, 0)), PRO_ECLOSED);
}

TEST(group, a_drain_keeps_every_loop_until_the_last_has_finished) {
    pro_group *group = test_group(observed);
    sleeper occupant = {0};
    probe *running = occupy(loop, group, 1, &occupant);
    probe *draining = start(loop, pro_group_draining(group));
    probe *ending = start(loop, pro_group_wait(group));
    pro_group_drain(group, PRO_FOREVER);
    pro_group_drain(group, 0);
    CHECK_OK(finish(draining));
    SLEEP_UNTIL(loop, seen.drained == LOOPS);
    CHECK_EQ(number_from(loop, ask_index(group, 0)), 0);
    CHECK_EQ(ending->finals, 0);
    occupant.released = true;
    CHECK_OK(finish(running));
    CHECK_OK(finish(ending));
    CHECK(seen.drained == LOOPS && seen.ended == LOOPS);
}

TEST(group, a_drain_that_runs_out_of_time_says_so) {
    pro_group *group = group_of_size(2);
    sleeper occupant = {0};
    occupy(loop, group, 1, &occupant);
    pro_group_drain(group, 5 * PRO_MILLISECOND);
    CHECK_ERROR(pro_group_join(group), PRO_ETIMEDOUT);
    CHECK(occupant.outcome);
}

TEST(group, an_idle_one_drains_in_no_time) {
    pro_group *group = test_group(observed);
    pro_group_drain(group, 0);
    CHECK_OK(pro_block_on(loop, pro_group_wait(group)));
    CHECK_EQ(seen.drained, LOOPS);
}

static void pass_on(pro_loop *loop, void *hops) {
    if (--*(int *)hops)
        CHECK_OK(pro_group_post(pro_group_of(loop), !pro_group_index(loop), pass_on, hops));
}

BARE_TEST(group, a_drain_sees_work_that_is_between_two_loops) {
    pro_group *group = group_of_size(2);
    int hops = 200;
    CHECK_OK(pro_group_post(group, 0, pass_on, &hops));
    pro_group_drain(group, PRO_FOREVER);
    CHECK_OK(pro_group_join(group));
    CHECK_EQ(hops, 0);
}

static void stop_own_loop(pro_loop *loop, void *arg) {
    (void)arg;
    pro_loop_stop(loop);
}

TEST(group, loops_that_end_early_leave_the_rest_running) {
    pro_group *group = test_group(observed);
    CHECK_OK(pro_block_on(loop, pro_group_call(group, 0, fail_own_loop, NULL)));
    CHECK_OK(pro_group_post(group, 2, stop_own_loop, NULL));
    SLEEP_UNTIL(loop, seen.ended == 2);
    CHECK_ERROR(pro_block_on(loop, ask_index(group, 0)), PRO_ECLOSED);
    for (int i = 0; i < LOOPS; i++)
        CHECK_EQ(number_from(loop, ask_index(group, PRO_LEAST_LOADED)), 1);

    CHECK_OK(pro_group_post(group, 1, stop_own_loop, NULL));
    CHECK_ERROR(pro_block_on(loop, pro_group_wait(group)), PRO_EIO);
    CHECK(seen.errors[0] == PRO_EIO && !seen.errors[1] && !seen.errors[2]);
}

static pro_result wait_for_own_group(void *group) {
    CHECK_ERROR(pro_group_join(group), PRO_EDEADLOCK);
    CHECK_ERROR(pro_group_destroy(group), PRO_EDEADLOCK);
    return pro_await(pro_group_wait(group));
}

TEST(group, cannot_be_waited_for_from_inside) {
    pro_group *group = group_of_size(1);
    CHECK_ERROR(pro_block_on(loop, pro_group_fiber(group, 0, wait_for_own_group, group, NULL)),
                PRO_EDEADLOCK);
}

TEST(group, requests_outlive_it) {
    pro_loop_options each = test_options(NULL);
    pro_group *group;
    CHECK_OK(pro_group_create(&group, &(pro_group_options){.size = 2, .loop = &each}, NULL));
    sleeper occupant = {0};
    probe *running = occupy(loop, group, 0, &occupant);
    probe *ending = start(loop, pro_group_wait(group));
    CHECK_OK(pro_group_destroy(group));
    pro_cancel(&running->op);
    CHECK(finish(running).error);
    CHECK_OK(finish(ending));
}
