/* Telling running work of a cancel with a callback. */
#include "support/common.h"

#include <stdatomic.h>

/* Stands for a call into a library, which only its own interrupt can end. */
typedef struct query {
    atomic_bool waiting;
    atomic_bool may_go_on;
    atomic_uint interrupts;
    atomic_bool interrupt_returned;
    const void *interrupted_by;
} query;

static void interrupt_query(void *arg) {
    query *self = arg;
    self->interrupted_by = thread_identity();
    self->interrupts++;
}

static void must_not_run(void *arg) {
    (void)arg;
    FAIL("a function that was withdrawn has been called");
}

static pro_result run_query(pro_job *job, void *arg) {
    query *self = arg;
    CHECK_OK(pro_job_on_cancel(job, must_not_run, NULL));
    CHECK_OK(pro_job_on_cancel(job, interrupt_query, self));
    self->waiting = true;
    WAIT_UNTIL(self->interrupts && self->may_go_on);
    CHECK(pro_job_stopping(job));
    return pro_result_of_error(PRO_ECANCELED);
}

static probe *begin(pro_loop *loop, pro_request request, const query *watched) {
    probe *job = start(loop, request);
    WAIT_UNTIL(watched->waiting);
    return job;
}

TEST(interrupt, a_cancel_a_deadline_and_the_loops_end_each_call_it) {
    query queries[3] = {{.may_go_on = true}, {.may_go_on = true}, {.may_go_on = true}};
    probe *jobs[3];
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        jobs[i] = begin(loop, pro_work(run_query, &queries[i]), &queries[i]);
    pro_cancel(&jobs[0]->op);
    CHECK_ERROR(finish(jobs[0]), PRO_ECANCELED);
    CHECK_EQ(queries[1].interrupts + queries[2].interrupts, 0);
    pro_set_deadline(&jobs[1]->op, pro_now() + MS);
    CHECK_ERROR(finish(jobs[1]), PRO_ETIMEDOUT);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_ERROR(jobs[2]->result, PRO_ECANCELED);
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        CHECK_EQ(queries[i].interrupts, 1);
        CHECK(queries[i].interrupted_by == thread_identity());
    }
}

TEST(interrupt, closing_a_pool_calls_it_and_a_later_cancel_does_not) {
    pro_pool *pool;
    CHECK_OK(pro_pool_create(&pool, &(pro_pool_options){.threads = 2}, NULL));
    query queries[2] = {0};
    probe *first = begin(loop, pro_pool_run(pool, run_query, &queries[0]), &queries[0]);
    probe *second = begin(loop, pro_pool_run(pool, run_query, &queries[1]), &queries[1]);
    pro_pool_close(pool);
    pro_cancel(&first->op);
    queries[0].may_go_on = queries[1].may_go_on = true;
    CHECK_ERROR(finish(first), PRO_ECANCELED);
    CHECK_ERROR(finish(second), PRO_ECANCELED);
    CHECK_EQ(queries[0].interrupts, 1);
    CHECK_EQ(queries[1].interrupts, 1);
    pro_pool_release(pool);
}

static pro_result withdraw_and_ask_late(pro_job *job, void *arg) {
    query *self = arg;
    CHECK_OK(pro_job_on_cancel(job, must_not_run, NULL));
    CHECK_OK(pro_job_on_cancel(job, NULL, NULL));
    self->waiting = true;
    WAIT_UNTIL(pro_job_stopping(job));
    return pro_result_of_error(pro_job_on_cancel(job, must_not_run, NULL));
}

TEST(interrupt, is_not_called_if_withdrawn_or_set_too_late) {
    query late = {0};
    probe *job = begin(loop, pro_work(withdraw_and_ask_late, &late), &late);
    pro_cancel(&job->op);
    CHECK_ERROR(finish(job), PRO_ECANCELED);
    CHECK_ERROR(pro_job_on_cancel(NULL, must_not_run, NULL), PRO_EINVAL);
}

static pro_result leave_it_set(pro_job *job, void *arg) {
    (void)arg;
    return pro_result_of_error(pro_job_on_cancel(job, must_not_run, NULL));
}

TEST(interrupt, is_not_called_once_the_job_has_returned) {
    probe *job = start(loop, pro_work(leave_it_set, NULL));
    WAIT_UNTIL(pro_loop_get_pool_stats(loop, PRO_LOOP_POOL_WORK).completed);
    pro_cancel(&job->op);
    CHECK_OK(finish(job));
}

static void interrupt_slowly(void *arg) {
    query *self = arg;
    self->interrupts++;
    for (int i = 0; i < 20; i++)
        nap();
    self->interrupt_returned = true;
}

static pro_result withdraw_meanwhile(pro_job *job, void *arg) {
    query *self = arg;
    CHECK_OK(pro_job_on_cancel(job, interrupt_slowly, self));
    self->waiting = true;
    WAIT_UNTIL(self->interrupts);
    pro_job_on_cancel(job, NULL, NULL);
    return pro_result_of_number(self->interrupt_returned);
}

TEST(interrupt, withdrawing_waits_for_a_call_under_way) {
    query slow = {0};
    probe *job = begin(loop, pro_work(withdraw_meanwhile, &slow), &slow);
    pro_cancel(&job->op);
    CHECK_EQ(finish(job).number, true);
}

/* It would wait for ever if a cancel could slip in between. */
static pro_result wait_for_interrupt(pro_job *job, void *arg) {
    (void)arg;
    query own = {0};
    if (!pro_job_on_cancel(job, interrupt_query, &own))
        WAIT_UNTIL(own.interrupts);
    pro_job_on_cancel(job, NULL, NULL);
    return pro_result_of_error(PRO_ECANCELED);
}

TEST(interrupt, no_racing_cancel_is_lost) {
    probe job = {.loop = loop};
    for (int round = 0; round < 200; round++) {
        restart(&job, pro_work(wait_for_interrupt, NULL));
        for (uint32_t turns = test_random(40); turns; turns--)
            CHECK_OK(pro_loop_run_once(loop, 0));
        pro_cancel(&job.op);
        CHECK_ERROR(finish(&job), PRO_ECANCELED);
    }
}
