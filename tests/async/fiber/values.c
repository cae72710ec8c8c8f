/* Fiber-local values, and context that follows the work. */
#include "fibers.h"

static const char key, other_key;

static pro_result keep_local(void *value) {
    CHECK(!pro_fiber_local_get(&key));
    CHECK_OK(pro_fiber_local_set(&key, value, count_call));
    let_others_run();
    CHECK(pro_fiber_local_get(&key) == value);
    CHECK_EQ(*(int *)value, 0);
    return SUCCESS;
}

FIBER_TEST(local, belongs_to_one_fiber_and_is_destroyed_at_its_end) {
    int destroyed[2] = {0};
    CHECK_OK(pro_fiber_local_set(&key, "parent", NULL));
    pro_fiber *first = spawn(loop, keep_local, &destroyed[0]);
    CHECK_OK(reap(spawn(loop, keep_local, &destroyed[1])));
    CHECK_OK(reap(first));
    CHECK(destroyed[0] == 1 && destroyed[1] == 1);
    CHECK_TEXT(pro_fiber_local_get(&key), "parent");
}

FIBER_TEST(local, a_replaced_value_is_destroyed) {
    int destroyed = 0;
    CHECK_OK(pro_fiber_local_set(&key, &destroyed, count_call));
    CHECK_OK(pro_fiber_local_set(&key, &destroyed, count_call));
    CHECK_EQ(destroyed, 0);
    CHECK_OK(pro_fiber_local_set(&key, NULL, NULL));
    CHECK_EQ(destroyed, 1);
}

static pro_result sleep_then_count(void *counter) {
    CHECK_OK(pro_await(pro_sleep(PRO_MILLISECOND)));
    count_call(counter);
    return SUCCESS;
}

static void wait_and_spawn(void *counter) {
    CHECK_EQ(*(int *)counter, 1);
    CHECK_TEXT(pro_context_get(pro_fiber_loop(), &key), "kept");
    CHECK_OK(pro_yield());
    CHECK_OK(pro_spawn(pro_fiber_loop(), sleep_then_count, counter, NULL, NULL));
}

static pro_result leave_busy_destructor(void *counter) {
    CHECK_OK(pro_spawn(pro_fiber_loop(), sleep_then_count, counter, NULL, NULL));
    CHECK_OK(pro_context_set(pro_fiber_loop(), &key, "kept", NULL));
    return pro_result_of_error(pro_fiber_local_set(&key, counter, wait_and_spawn));
}

TEST(local, a_destructor_runs_in_the_fiber_after_its_children) {
    int children = 0;
    CHECK_OK(pro_block_on(loop, pro_fiber_run(leave_busy_destructor, &children, NULL)));
    CHECK_EQ(children, 2);
}

static pro_result report_trace(void *arg) {
    (void)arg;
    pro_loop *loop = pro_fiber_loop();
    CHECK_OK(pro_await(pro_sleep(0)));
    void *trace = pro_context_get(loop, &key);
    CHECK_OK(pro_context_set(loop, &other_key, "child", NULL));
    return pro_result_of_pointer(trace, NULL);
}

FIBER_TEST(context, reaches_every_kind_of_child_as_it_was_when_that_was_made) {
    pro_request child = pro_fiber_run(report_trace, NULL, NULL);
    CHECK_OK(pro_context_set(loop, &key, "first", NULL));
    pro_fiber *spawned = spawn(loop, report_trace, NULL);
    pro_scope *scope;
    pro_result slots[2];
    CHECK_OK(pro_scope_create(loop, &(pro_scope_options){.limit = 1}, &scope));
    CHECK_OK(pro_fork(scope, child, &slots[0]));
    CHECK_OK(pro_context_set(loop, &key, "second", NULL));
    CHECK_OK(pro_fork(scope, child, &slots[1])); /* starts from the handler of the first */
    CHECK_TEXT(pro_await(child).pointer, "second");
    CHECK_TEXT(reap(spawned).pointer, "first");
    CHECK_OK(pro_await(pro_scope_join(scope)));
    CHECK_TEXT(slots[0].pointer, "first");
    CHECK_TEXT(slots[1].pointer, "second");
    CHECK_TEXT(pro_context_get(loop, &key), "second");
    CHECK(!pro_context_get(loop, &other_key));
}

static pro_result trace_of_job(pro_job *job, void *arg) {
    (void)arg;
    return pro_result_of_pointer(pro_context_find(pro_job_context(job), &key), NULL);
}

static void submit_job(pro_op *op, pro_result result, void *arg) {
    (void)result;
    probe *job = arg;
    CHECK_TEXT(pro_context_get(job->loop, &key), "trace");
    CHECK_OK(pro_submit(job->loop, op, pro_work(trace_of_job, NULL), probe_record, job));
}

FIBER_TEST(context, flows_from_a_fiber_through_handlers_and_worker_jobs) {
    CHECK_OK(pro_context_set(loop, &key, "trace", NULL));
    CHECK_TEXT(pro_await(pro_work(trace_of_job, NULL)).pointer, "trace");
    probe job = {.loop = loop};
    CHECK_OK(pro_submit(loop, &job.op, pro_nop(), submit_job, &job));
    CHECK_OK(pro_context_set(loop, &key, "later", NULL));
    while (!job.finals)
        CHECK_OK(pro_await(pro_sleep(PRO_MILLISECOND)));
    CHECK_TEXT(job.result.pointer, "trace");
}

static pro_result set_trace(void *counter) {
    CHECK(!pro_context_get(pro_fiber_loop(), &key));
    CHECK_OK(pro_context_set(pro_fiber_loop(), &key, counter, count_call));
    let_others_run();
    CHECK(pro_context_get(pro_fiber_loop(), &key) == counter);
    return SUCCESS;
}

TEST(context, does_not_leak_between_fibers_or_outlive_them) {
    int destroyed[2] = {0};
    CHECK_OK(pro_spawn(loop, set_trace, &destroyed[0], NULL, NULL));
    CHECK_OK(pro_spawn(loop, set_trace, &destroyed[1], NULL, NULL));
    CHECK_OK(pro_loop_run(loop));
    CHECK(destroyed[0] == 1 && destroyed[1] == 1);
    CHECK(!pro_context_current(loop));
}
