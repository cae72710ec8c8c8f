#include "fibers.h"

static pro_scope *open_scope(pro_loop *loop, pro_scope_options options) {
    pro_scope *scope;
    CHECK_OK(pro_scope_create(loop, &options, &scope));
    return scope;
}

FIBER_TEST(scope, waits_for_all_and_reports_the_first_failure) {
    pro_scope *scope = open_scope(loop, (pro_scope_options){0});
    CHECK_OK(pro_await(pro_scope_join(scope)));
    pro_result slots[3];
    CHECK_OK(pro_fork(scope, pro_fail(PRO_EIO), &slots[0]));
    CHECK_OK(pro_fork(scope, pro_fail(PRO_EPIPE), &slots[1]));
    CHECK_OK(pro_fork(scope, pro_sleep(PRO_MILLISECOND), &slots[2]));
    CHECK_ERROR(pro_await(pro_scope_join(scope)), PRO_EIO);
    CHECK_ERROR(slots[1], PRO_EPIPE);
    CHECK_OK(slots[2]);
}

FIBER_TEST(scope, cancels_on_the_first_failure) {
    pro_scope *scope = open_scope(loop, (pro_scope_options){.policy = PRO_SCOPE_CANCEL_ON_FAILURE});
    int sibling = 0;
    CHECK_OK(pro_fork(scope, pro_fiber_run(wait_forever, &sibling, NULL), NULL));
    CHECK_OK(pro_fork(scope, pro_nop(), NULL));
    let_others_run();
    CHECK_OK(sibling);
    CHECK_OK(pro_fork(scope, pro_fail(PRO_EIO), NULL));
    CHECK_ERROR(pro_await(pro_scope_join(scope)), PRO_EIO);
    CHECK_ERROR(sibling, PRO_ECANCELED);
}

static const pro_scope_options first_success = {.policy = PRO_SCOPE_CANCEL_ON_SUCCESS};

FIBER_TEST(scope, cancels_on_the_first_success_and_hands_over_its_value) {
    pro_scope *scope = open_scope(loop, first_success);
    int sibling = 0;
    int winner = 0;
    int runner_up = 0;
    CHECK_OK(pro_fork(scope, pro_fail(PRO_EIO), NULL));
    CHECK_OK(pro_fork(scope, pro_fiber_run(wait_forever, &sibling, NULL), NULL));
    CHECK_OK(pro_fork(scope, pro_fiber_run(return_counted, &winner, NULL), NULL));
    CHECK_OK(pro_fork(scope, pro_fiber_run(return_counted, &runner_up, NULL), NULL));
    pro_result result = pro_await(pro_scope_join(scope));
    CHECK_ERROR(pro_await(pro_scope_join(scope)), PRO_ETAKEN);
    pro_scope_destroy(scope);
    CHECK(result.pointer == &winner && winner == 0);
    CHECK_EQ(runner_up, 1);
    CHECK_ERROR(sibling, PRO_ECANCELED);
}

FIBER_TEST(scope, a_winning_value_goes_to_its_slot_or_is_released) {
    int destroyed = 0;
    pro_result slot;
    pro_scope *scope = open_scope(loop, first_success);
    CHECK_OK(pro_fork(scope, pro_fiber_run(return_counted, &destroyed, NULL), &slot));
    pro_result result = pro_await(pro_scope_join(scope));
    CHECK(!result.error && result.type == PRO_VALUE_NONE && slot.pointer == &destroyed);

    scope = open_scope(loop, first_success);
    CHECK_OK(pro_fork(scope, pro_fiber_run(return_counted, &destroyed, NULL), NULL));
    let_others_run();
    pro_scope_destroy(scope);
    CHECK_EQ(destroyed, 1);
}

FIBER_TEST(scope, without_a_winner_says_why) {
    pro_scope *scope = open_scope(loop, first_success);
    CHECK_ERROR(pro_await(pro_scope_join(scope)), PRO_EINVAL);
    CHECK_OK(pro_fork(scope, pro_fail(PRO_EIO), NULL));
    CHECK_OK(pro_fork(scope, pro_fail(PRO_EPIPE), NULL));
    CHECK_ERROR(pro_await(pro_scope_join(scope)), PRO_EIO);

    pro_scope_options options = first_success;
    options.timeout = 2 * PRO_MILLISECOND;
    scope = open_scope(loop, options);
    CHECK_OK(pro_fork(scope, pro_fail(PRO_EIO), NULL));
    CHECK_OK(pro_fork(scope, pro_never(), NULL));
    CHECK_ERROR(pro_await(pro_scope_join(scope)), PRO_ETIMEDOUT);
}

FIBER_TEST(scope, a_deadline_ends_running_and_queued_children_but_not_the_owner) {
    pro_time deadline = pro_now() + 2 * PRO_MILLISECOND;
    pro_scope *scope = open_scope(
        loop, (pro_scope_options){.limit = 1, .deadline = deadline, .timeout = PRO_FOREVER});
    int ended[2] = {0};
    for (int i = 0; i < 2; i++)
        CHECK_OK(pro_fork(scope, pro_fiber_run(wait_forever, &ended[i], NULL), NULL));
    CHECK_ERROR(pro_await(pro_scope_join(scope)), PRO_ETIMEDOUT);
    CHECK_GE(pro_now(), deadline);
    CHECK(ended[0] == PRO_ETIMEDOUT && ended[1] == PRO_ETIMEDOUT);
    CHECK_OK(pro_yield());
}

typedef struct crowd {
    int present;
    int most;
    int served;
} crowd;

static pro_result visit(void *arg) {
    crowd *visitors = arg;
    if (++visitors->present > visitors->most)
        visitors->most = visitors->present;
    pro_yield();
    visitors->present--;
    visitors->served++;
    return SUCCESS;
}

FIBER_TEST(scope, keeps_its_limit_even_when_cancelled) {
    for (int cancelled = 0; cancelled < 2; cancelled++) {
        crowd visitors = {0};
        pro_scope *scope = open_scope(loop, (pro_scope_options){.limit = 3});
        for (int i = 0; i < 100; i++)
            CHECK_OK(pro_fork(scope, pro_fiber_run(visit, &visitors, NULL), NULL));
        CHECK_EQ(pro_scope_running(scope), 3);
        CHECK_EQ(pro_scope_queued(scope), 97);
        if (cancelled)
            pro_scope_cancel(scope);
        CHECK_OK(pro_await(pro_scope_join(scope)));
        CHECK_EQ(visitors.most, 3);
        CHECK_EQ(visitors.served, 100);
    }
}

FIBER_TEST(scope, a_refused_fork_counts_as_a_failure) {
    pro_scope *scope = open_scope(loop, (pro_scope_options){.limit = 1, .queue_limit = 1});
    pro_result slot;
    CHECK_OK(pro_fork(scope, pro_nop(), NULL));
    CHECK_OK(pro_fork(scope, pro_nop(), NULL));
    CHECK_ERROR(pro_fork(scope, pro_nop(), &slot), PRO_EFULL);
    CHECK_ERROR(slot, PRO_EFULL);
    CHECK_ERROR(pro_await(pro_scope_join(scope)), PRO_EFULL);
    CHECK_ERROR(pro_fork(scope, pro_interval(1), NULL), PRO_EINVAL);
    CHECK_ERROR(pro_fork(NULL, pro_nop(), NULL), PRO_EINVAL);
    CHECK_ERROR(pro_await(pro_scope_join(NULL)), PRO_EINVAL);
    CHECK_ERROR(pro_scope_create(loop, &(pro_scope_options){.policy = 9}, &scope), PRO_EINVAL);
}

static pro_result fork_sibling_and_join(void *scope) {
    CHECK_ERROR(pro_await(pro_scope_join(scope)), PRO_EDEADLOCK);
    return pro_result_of_error(pro_fork(scope, pro_fail(PRO_EIO), NULL));
}

TEST(scope, works_without_a_fiber_and_a_child_may_fork_but_not_join) {
    pro_scope *scope = open_scope(loop, (pro_scope_options){0});
    CHECK_OK(pro_fork(scope, pro_fiber_run(fork_sibling_and_join, scope, NULL), NULL));
    CHECK_ERROR(pro_block_on(loop, pro_scope_join(scope)), PRO_EIO);
    pro_scope_destroy(scope);
}

typedef struct abandoned {
    pro_result slot;
    int child_ended;
} abandoned;

static pro_result return_without_joining(void *arg) {
    abandoned *left = arg;
    pro_scope *scope = open_scope(pro_fiber_loop(), (pro_scope_options){0});
    CHECK_OK(pro_fork(scope, pro_fiber_run(wait_forever, &left->child_ended, NULL), &left->slot));
    return SUCCESS;
}

TEST(scope, left_open_is_cancelled_and_drained_without_writing_slots) {
    abandoned left = {.slot.bytes = 7};
    CHECK_OK(pro_block_on(loop, pro_fiber_run(return_without_joining, &left, NULL)));
    CHECK_ERROR(left.child_ended, PRO_ECANCELED);
    CHECK_BYTES(left.slot, 7);
}

FIBER_TEST(scope, opened_by_a_cancelled_fiber_starts_nothing) {
    pro_fiber_cancel(pro_fiber_self());
    pro_scope *scope = open_scope(loop, (pro_scope_options){0});
    CHECK_OK(pro_fork(scope, pro_nop(), NULL));
    CHECK_ERROR(pro_await(pro_scope_join(scope)), PRO_ECANCELED);
}
