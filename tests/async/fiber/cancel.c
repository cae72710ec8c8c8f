/* Cancellation, deadlines, shields, and parents that wait for their children. */
#include "fibers.h"

FIBER_TEST(cancel, ends_the_wait) {
    pro_fiber *child = spawn(loop, wait_forever, NULL);
    let_others_run();
    pro_fiber_cancel(child);
    pro_fiber_cancel(child);
    CHECK_ERROR(pro_await(pro_join(child)), PRO_ECANCELED);
    pro_fiber_cancel(child);
    CHECK_ERROR(reap(child), PRO_ECANCELED);
}

TEST(cancel, a_fiber_cancelled_before_it_starts_still_runs) {
    int spawned = 0;
    int submitted = 0;
    int expired = 0;
    pro_fiber *fiber = spawn(loop, wait_forever, &spawned);
    pro_fiber_cancel(fiber);
    pro_fiber_release(fiber);
    pro_cancel(&start(loop, pro_fiber_run(wait_forever, &submitted, NULL))->op);
    start(loop, pro_deadline(pro_fiber_run(wait_forever, &expired, NULL), 1));
    CHECK_OK(pro_loop_run(loop));
    CHECK_ERROR(spawned, PRO_ECANCELED);
    CHECK_ERROR(submitted, PRO_ECANCELED);
    CHECK_ERROR(expired, PRO_ETIMEDOUT);
}

static pro_result try_everything_cancelled(void *arg) {
    test_pair *pair = arg;
    pro_loop *loop = pro_fiber_loop();
    pro_fiber_cancel(pro_fiber_self());
    CHECK_ERROR(pro_fiber_cancelled(), PRO_ECANCELED);
    CHECK_ERROR(pro_yield(), PRO_ECANCELED);
    pro_buffer *buffer = pro_buffer_take(loop);
    buffer->size = 1;
    CHECK_ERROR(pro_await(pro_send(pair->near, buffer)), PRO_ECANCELED);
    CHECK_EQ(pro_loop_get_stats(loop).buffers_lent, 0);
    CHECK_ERROR(reap(spawn(loop, wait_forever, NULL)), PRO_ECANCELED);
    return pro_await(pro_close(pair->near));
}

TEST(cancel, is_sticky_and_starts_nothing_but_close_and_join) {
    test_pair pair = unix_pair(loop);
    CHECK_OK(pro_block_on(loop, pro_fiber_run(try_everything_cancelled, &pair, NULL)));
    char byte;
    CHECK_ERROR(pro_block_on(loop, pro_read(pair.far, &byte, 1)), PRO_EOF);
}

static pro_result start_family(void *arg) {
    int *ended = arg;
    pro_loop *loop = pro_fiber_loop();
    pro_scope *scope;
    CHECK_OK(pro_spawn(loop, wait_forever, &ended[0], NULL, NULL));
    CHECK_OK(pro_scope_create(loop, NULL, &scope));
    CHECK_OK(pro_fork(scope, pro_fiber_run(wait_forever, &ended[1], NULL), NULL));
    CHECK_OK(
        pro_spawn(loop, wait_forever, &ended[3], &(pro_fiber_options){.detached = true}, NULL));
    pro_await(pro_fiber_run(wait_forever, &ended[2], NULL));
    return pro_await(pro_scope_join(scope));
}

TEST(cancel, a_deadline_reaches_every_child_but_a_detached_one) {
    int *ended = test_alloc(4 * sizeof *ended);
    pro_fiber_options options = {.timeout = 5 * PRO_MILLISECOND};
    CHECK_ERROR(pro_block_on(loop, pro_fiber_run(start_family, ended, &options)), PRO_ETIMEDOUT);
    for (int i = 0; i < 3; i++)
        CHECK_ERROR(ended[i], PRO_ETIMEDOUT);
    CHECK_OK(ended[3]);
}

static pro_result tell_deadline(void *arg) {
    (void)arg;
    return pro_result_of_number(pro_fiber_deadline());
}

static pro_result ask_children_for_deadlines(void *arg) {
    pro_time deadline = *(pro_time *)arg;
    pro_loop *loop = pro_fiber_loop();
    pro_request child = pro_fiber_run(tell_deadline, NULL, NULL);
    CHECK_EQ(pro_fiber_deadline(), deadline);
    CHECK_EQ(pro_await(pro_deadline(child, deadline + 1)).number, deadline);
    CHECK_EQ(pro_await(pro_deadline(child, deadline - 1)).number, deadline - 1);
    pro_fiber *exposed = spawn(loop, tell_deadline, NULL);
    CHECK_OK(pro_shield_begin());
    CHECK_EQ(pro_fiber_deadline(), PRO_FOREVER);
    CHECK_EQ(pro_await(child).number, PRO_FOREVER);
    CHECK_EQ(reap(spawn(loop, tell_deadline, NULL)).number, PRO_FOREVER);
    CHECK_EQ(reap(exposed).number, deadline);
    return SUCCESS;
}

TEST(cancel, children_can_read_the_deadline_that_binds_them) {
    pro_time deadline = pro_now() + 1000 * PRO_SECOND;
    pro_request parent = pro_fiber_run(ask_children_for_deadlines, &deadline, NULL);
    CHECK_OK(pro_block_on(loop, pro_deadline(parent, deadline)));
}

FIBER_TEST(shield, nests_and_leaves_timeouts_working) {
    CHECK_OK(pro_shield_begin());
    CHECK_OK(pro_shield_begin());
    pro_fiber_cancel(pro_fiber_self());
    CHECK_OK(pro_await(pro_sleep(PRO_MILLISECOND)));
    CHECK_OK(pro_shield_end());
    CHECK_OK(pro_fiber_cancelled());
    CHECK_ERROR(pro_await(pro_timeout(pro_never(), PRO_MILLISECOND)), PRO_ETIMEDOUT);
    CHECK_OK(pro_shield_end());
    CHECK_ERROR(pro_await(pro_nop()), PRO_ECANCELED);
}

static pro_result read_behind_shield(void *socket) {
    char byte;
    CHECK_OK(pro_shield_begin());
    return pro_await(pro_read(socket, &byte, 1));
}

TEST(shield, protects_a_wait_in_flight) {
    test_pair pair = unix_pair(loop);
    probe *reading = start(loop, pro_fiber_run(read_behind_shield, pair.near, NULL));
    settle(loop);
    pro_cancel(&reading->op);
    settle(loop);
    send_text(pair.far, "x");
    CHECK_BYTES(finish(reading), 1);
}

FIBER_TEST(shield, protects_only_children_made_behind_it_and_only_while_it_is_up) {
    int inside = 0;
    pro_fiber *before = spawn(loop, wait_forever, NULL);
    CHECK_OK(pro_shield_begin());
    pro_fiber *sheltered = spawn(loop, wait_forever, &inside);
    pro_fiber_cancel(pro_fiber_self());
    CHECK_ERROR(reap(before), PRO_ECANCELED);
    let_others_run();
    CHECK_OK(inside);
    CHECK_OK(pro_shield_end());
    CHECK_ERROR(reap(sheltered), PRO_ECANCELED);
}

typedef struct family {
    pro_fiber_options child_options;
    int parent_error;
    int child_ended;
} family;

static pro_result leave_a_child(void *arg) {
    family *plan = arg;
    CHECK_OK(
        pro_spawn(pro_fiber_loop(), wait_forever, &plan->child_ended, &plan->child_options, NULL));
    return pro_result_of_error(plan->parent_error);
}

TEST(parent, that_succeeds_waits_for_its_children) {
    family plan = {0};
    probe *parent = start(loop, pro_fiber_run(leave_a_child, &plan, NULL));
    settle(loop);
    CHECK_EQ(parent->finals, 0);
    pro_cancel(&parent->op);
    CHECK_OK(finish(parent));
    CHECK_ERROR(plan.child_ended, PRO_ECANCELED);
}

TEST(parent, that_fails_cancels_its_children) {
    family plan = {.parent_error = PRO_EIO};
    CHECK_ERROR(pro_block_on(loop, pro_fiber_run(leave_a_child, &plan, NULL)), PRO_EIO);
    CHECK_ERROR(plan.child_ended, PRO_ECANCELED);
}

TEST(parent, cancels_background_children_when_it_returns) {
    family plan = {.child_options.background = true};
    CHECK_OK(pro_block_on(loop, pro_fiber_run(leave_a_child, &plan, NULL)));
    CHECK_ERROR(plan.child_ended, PRO_ECANCELED);
}

static const pro_fiber_options small_stack = {.stack_size = 64 * 1024};

static pro_result descend(void *arg) {
    int *left = arg;
    if (--*left == 0)
        return pro_await(pro_never());
    if (*left % 2)
        return pro_await(pro_fiber_run(descend, left, &small_stack));
    return pro_result_of_error(pro_spawn(pro_fiber_loop(), descend, left, &small_stack, NULL));
}

static pro_result cancel_deep_chain(void *arg) {
    (void)arg;
    int left = fibers_affordable(10000);
    pro_fiber *top = spawn(pro_fiber_loop(), descend, &left);
    while (left)
        CHECK_OK(pro_yield());
    pro_fiber_cancel(top);
    return reap(top);
}

TEST(cancel, a_chain_of_10000_fibers_overflows_no_stack) {
    CHECK_OK(pro_block_on(loop, pro_fiber_run(cancel_deep_chain, NULL, &small_stack)));
}
