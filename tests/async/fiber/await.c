/* Running, awaiting and joining. */
#include "fibers.h"

static pro_result read_onto_stack(void *socket) {
    char text[6] = {0};
    pro_result result = pro_await(pro_read_exactly(socket, text, 5));
    CHECK_TEXT(text, "hello");
    return result;
}

TEST(await, reads_into_a_buffer_on_the_stack) {
    test_pair pair = tcp_pair(loop);
    probe *reading = start(loop, pro_fiber_run(read_onto_stack, pair.near, NULL));
    settle(loop);
    CHECK_EQ(reading->finals, 0);
    send_text(pair.far, "hello");
    CHECK_BYTES(finish(reading), 5);
}

static pro_result note_run(void *runs) {
    count_call(runs);
    return pro_result_of_number(42);
}

TEST(await, a_fiber_never_runs_inside_spawn_or_submit) {
    int runs = 0;
    CHECK_OK(pro_spawn(loop, note_run, &runs, NULL, NULL));
    probe *running = start(loop, pro_fiber_run(note_run, &runs, NULL));
    CHECK_EQ(runs, 0);
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(runs, 2);
    CHECK_EQ(running->result.number, 42);
}

FIBER_TEST(await, a_fiber_is_a_request_for_futures_and_combinators) {
    int runs = 0;
    pro_future *future = pro_async(loop, pro_fiber_run(note_run, &runs, NULL));
    CHECK_EQ(pro_await(pro_future_consume(future)).number, 42);

    int loser = 0;
    pro_request racers[] = {pro_fiber_run(wait_forever, &loser, NULL),
                            pro_fiber_run(note_run, &runs, NULL)};
    pro_result results[2];
    CHECK_OK(pro_await(pro_race(racers, results, 2)));
    CHECK_ERROR(loser, PRO_ECANCELED);
    CHECK_EQ(results[1].number, 42);
}

static char turns[16];

static pro_result take_turns(void *letter) {
    for (int i = 0; i < 3; i++) {
        turns[strlen(turns)] = *(char *)letter;
        CHECK_OK(pro_yield());
    }
    return SUCCESS;
}

TEST(await, yielding_fibers_take_turns) {
    CHECK_OK(pro_spawn(loop, take_turns, "a", NULL, NULL));
    CHECK_OK(pro_spawn(loop, take_turns, "b", NULL, NULL));
    CHECK_OK(pro_loop_run(loop));
    CHECK_TEXT(turns, "ababab");
}

static pro_result spin(void *arg) {
    (void)arg;
    int error = 0;
    while (!error)
        error = pro_yield();
    return pro_result_of_error(error);
}

TEST(await, a_spinning_background_fiber_starves_nothing_and_holds_no_loop) {
    CHECK_OK(pro_spawn(loop, spin, NULL, &(pro_fiber_options){.background = true}, NULL));
    test_pair pair = tcp_pair(loop);
    send_text(pair.far, "ping");
    expect_text(pair.near, "ping");
    CHECK_OK(pro_loop_run(loop));
}

static pro_result check_name(void *expected) {
    CHECK_TEXT(pro_fiber_name(pro_fiber_self()), expected);
    return SUCCESS;
}

TEST(await, names_are_copied_and_cut_between_characters) {
    char name[] = "worker";
    probe *named =
        start(loop, pro_fiber_run(check_name, "worker", &(pro_fiber_options){.name = name}));
    memset(name, 'x', 6);
    CHECK_OK(finish(named));
    CHECK_OK(pro_block_on(loop, pro_fiber_run(check_name, "fiber", NULL)));
    pro_fiber_options options = {.name = "012345678901234567890123456789\xC3\xA9 and more"};
    CHECK_OK(
        pro_block_on(loop, pro_fiber_run(check_name, "012345678901234567890123456789", &options)));
}

FIBER_TEST(join, gives_a_number_to_every_joiner) {
    int runs = 0;
    pro_fiber *child = spawn(loop, note_run, &runs);
    probe *other = start(loop, pro_join(child));
    CHECK_EQ(pro_await(pro_join(child)).number, 42);
    CHECK_EQ(other->result.number, 42);
    CHECK_EQ(reap(child).number, 42);
}

FIBER_TEST(join, gives_an_owned_value_once) {
    int destroyed = 0;
    pro_fiber *child = spawn(loop, return_counted, &destroyed);
    pro_result first = pro_await(pro_join(child));
    CHECK_ERROR(reap(child), PRO_ETAKEN);
    CHECK_EQ(destroyed, 0);
    pro_result_release(&first);
    CHECK_EQ(destroyed, 1);
}

TEST(join, an_unclaimed_value_is_released) {
    int destroyed = 0;
    CHECK_OK(pro_spawn(loop, return_counted, &destroyed, NULL, NULL));
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(destroyed, 1);
}

TEST(join, ignores_cancels_and_deadlines) {
    pro_fiber *fiber = spawn(loop, wait_forever, NULL);
    probe *joining = start(loop, pro_timeout(pro_join(fiber), 1));
    pro_cancel(&joining->op);
    CHECK_OK(pro_block_on(loop, pro_sleep(2 * PRO_MILLISECOND)));
    CHECK_EQ(joining->finals, 0);
    pro_fiber_cancel(fiber);
    pro_fiber_release(fiber);
    CHECK_ERROR(finish(joining), PRO_ECANCELED);
}

TEST(unclaimed, an_error_goes_to_the_handler_or_else_the_loop) {
    error_log own = {0};
    error_log hook = {0};
    int error = PRO_EIO;
    CHECK_OK(pro_loop_on_unseen_error(loop, log_unseen_error, &hook));
    pro_fiber_options options = {.name = "own", .on_error = log_error, .on_error_arg = &own};
    CHECK_OK(pro_spawn(loop, fail_with, &error, &options, NULL));
    pro_fiber *held;
    CHECK_OK(pro_spawn(loop, fail_with, &error, &(pro_fiber_options){.name = "bare"}, &held));
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(own.count, 1);
    CHECK_ERROR(own.error, PRO_EIO);
    CHECK_TEXT(own.name, "own");
    CHECK_EQ(hook.count, 0); /* it could still be joined */
    pro_fiber_release(held);
    CHECK_EQ(hook.count, 1);
    CHECK_TEXT(hook.name, "bare");
}

FIBER_TEST(unclaimed, joined_errors_and_cancels_are_not_reported) {
    error_log hook = {0};
    int error = PRO_EIO;
    CHECK_OK(pro_loop_on_unseen_error(loop, log_unseen_error, &hook));
    CHECK_ERROR(reap(spawn(loop, fail_with, &error)), PRO_EIO);
    int ended = 0;
    CHECK_OK(pro_spawn(loop, wait_forever, &ended, &(pro_fiber_options){.timeout = 1}, NULL));
    while (!ended)
        let_others_run();
    let_others_run();
    CHECK_ERROR(ended, PRO_ETIMEDOUT);
    CHECK_EQ(hook.count, 0);
}

TEST(misuse, fiber_calls_outside_a_fiber) {
    test_pair pair = unix_pair(loop);
    CHECK_ERROR(pro_await(pro_send(pair.near, pro_buffer_take(loop))), PRO_ENOFIBER);
    CHECK_EQ(pro_loop_get_stats(loop).buffers_lent, 0);
    CHECK_ERROR(pro_yield(), PRO_ENOFIBER);
    CHECK_ERROR(pro_shield_begin(), PRO_ENOFIBER);
    CHECK_ERROR(pro_shield_end(), PRO_ENOFIBER);
    int destroyed = 0;
    CHECK_ERROR(pro_fiber_local_set(&destroyed, &destroyed, count_call), PRO_ENOFIBER);
    CHECK_ERROR(pro_emit(return_counted(&destroyed)), PRO_ENOFIBER);
    CHECK_EQ(destroyed, 2);
    CHECK(!pro_fiber_self() && !pro_fiber_loop() && !pro_fiber_local_get(&destroyed));
    CHECK_OK(pro_fiber_cancelled());
    CHECK_EQ(pro_fiber_deadline(), PRO_FOREVER);
}

static void await_in_handler(pro_op *op, pro_result result, void *error) {
    (void)op, (void)result;
    *(int *)error = pro_await(pro_nop()).error;
}

FIBER_TEST(misuse, a_handler_that_a_fiber_submitted_is_not_in_it) {
    pro_op op = {0};
    int error = 0;
    CHECK_OK(pro_submit(loop, &op, pro_nop(), await_in_handler, &error));
    let_others_run();
    CHECK_ERROR(error, PRO_ENOFIBER);
}

FIBER_TEST(misuse, blocking_calls_inside_a_fiber) {
    CHECK_ERROR(pro_block_on(loop, pro_nop()), PRO_ENESTED);
    CHECK_ERROR(pro_loop_run(loop), PRO_ENESTED);
    CHECK_ERROR(pro_await(pro_interval(PRO_SECOND)), PRO_EINVAL);
    CHECK_ERROR(pro_shield_end(), PRO_EINVAL);
    CHECK_ERROR(pro_emit(SUCCESS), PRO_EINVAL);
}

TEST(misuse, bad_arguments) {
    pro_fiber *fiber;
    pro_fiber_options huge = {.stack_size = PRO_STACK_MAX + 1};
    CHECK_ERROR(pro_spawn(loop, NULL, NULL, NULL, &fiber), PRO_EINVAL);
    CHECK_ERROR(pro_spawn(NULL, spin, NULL, NULL, &fiber), PRO_EINVAL);
    CHECK_ERROR(pro_spawn(loop, spin, NULL, &huge, &fiber), PRO_EINVAL);
    CHECK(!fiber);
    CHECK_ERROR(pro_block_on(loop, pro_fiber_run(NULL, NULL, NULL)), PRO_EINVAL);
    CHECK_ERROR(pro_block_on(loop, pro_fiber_run(spin, NULL, &huge)), PRO_EINVAL);
    CHECK_ERROR(pro_block_on(loop, pro_join(NULL)), PRO_EINVAL);
    fiber = spawn(loop, wait_forever, NULL);
    CHECK_ERROR(pro_block_on(test_loop(NULL), pro_join(fiber)), PRO_EINVAL);
    pro_fiber_release(fiber);
}

static pro_result join_other(void *other) {
    return pro_await(pro_join(*(pro_fiber **)other));
}

static pro_result have_child_join_me(void *arg) {
    (void)arg;
    pro_fiber *self = pro_fiber_self();
    CHECK_ERROR(pro_await(pro_join(self)), PRO_EDEADLOCK);
    CHECK_ERROR(pro_await(pro_fiber_run(join_other, &self, NULL)), PRO_EDEADLOCK);
    return reap(spawn(pro_fiber_loop(), join_other, &self));
}

FIBER_TEST(misuse, joining_oneself_or_an_ancestor) {
    CHECK_ERROR(reap(spawn(loop, have_child_join_me, NULL)), PRO_EDEADLOCK);
}

FIBER_TEST(misuse, a_ring_of_joins) {
    pro_fiber *ring[3];
    for (int i = 0; i < 3; i++)
        ring[i] = spawn(loop, join_other, &ring[(i + 1) % 3]);
    for (int i = 0; i < 3; i++)
        CHECK_ERROR(reap(ring[i]), PRO_EDEADLOCK);
}

FIBER_TEST(await, a_fiber_can_run_a_second_loop) {
    pro_fiber *self = pro_fiber_self();
    int runs = 0;
    CHECK_EQ(pro_block_on(test_loop(NULL), pro_fiber_run(note_run, &runs, NULL)).number, 42);
    CHECK(pro_fiber_self() == self);
}
