/* Work on other threads. */
#include "support/common.h"

#include <stdatomic.h>

typedef struct gate {
    atomic_uint entered;
    atomic_bool open;
} gate;

static pro_result wait_at_gate(pro_job *job, void *arg) {
    gate *self = arg;
    self->entered++;
    WAIT_UNTIL(self->open || pro_job_stopping(job));
    return (pro_result){.error = self->open ? 0 : PRO_ECANCELED, .bytes = 7};
}

static pro_result name_thread(pro_job *job, void *arg) {
    CHECK(!pro_job_stopping(job));
    return (pro_result){.bytes = thread_identity() != arg, .type = PRO_VALUE_NUMBER, .number = 42};
}

TEST(work, runs_elsewhere_and_delivers_its_result) {
    pro_result result = pro_block_on(loop, pro_work(name_thread, (void *)thread_identity()));
    CHECK_BYTES(result, 1);
    CHECK_EQ(result.number, 42);
}

static pro_result claim_more(pro_job *job, void *destroyed) {
    (void)job;
    return (pro_result){
        .type = PRO_VALUE_POINTER, .pointer = destroyed, .destroy = count_call, .more = true};
}

TEST(work, its_result_is_final_and_released_if_unseen) {
    unsigned destroyed = 0;
    pro_op op = {0};
    CHECK_OK(pro_submit(loop, &op, pro_work(claim_more, &destroyed), NULL, NULL));
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(destroyed, 1);
    CHECK(!pro_block_on(loop, pro_work(claim_more, &destroyed)).more);
}

BARE_TEST(work, uses_all_its_threads_and_no_more_and_none_that_files_need) {
    pro_loop *loop = test_loop(&(pro_loop_options){.work_threads = 3});
    gate shut = {0};
    probe *jobs[5];
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        jobs[i] = start(loop, pro_work(wait_at_gate, &shut));
    POLL_UNTIL(loop, shut.entered == 3);
    CHECK_QUIET(loop);
    CHECK_EQ(pro_loop_get_stats(loop).worker_threads, 3);
    CHECK_EQ(pro_loop_get_stats(loop).jobs_queued, 2);
    CHECK_OK(pro_block_on(loop, pro_sync(file_with(loop, "file", "x", 1))));

    pro_cancel(&jobs[3]->op);
    CHECK_ERROR(finish(jobs[3]), PRO_ECANCELED);
    CHECK_GIVES(loop, pro_timeout(pro_work(wait_at_gate, &shut), MS), PRO_ETIMEDOUT);
    shut.open = true;
    CHECK_OK(pro_loop_run(loop));
    CHECK_OK(jobs[4]->result);
    CHECK_EQ(shut.entered, 4);
}

TEST(work, a_running_job_sees_a_cancel_a_deadline_and_the_loops_end) {
    gate shut = {0};
    probe *jobs[3];
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        jobs[i] = start(loop, pro_work(wait_at_gate, &shut));
    POLL_UNTIL(loop, shut.entered == 3);
    pro_cancel(&jobs[0]->op);
    CHECK_ERROR(finish(jobs[0]), PRO_ECANCELED);
    pro_set_deadline(&jobs[1]->op, pro_now() + MS);
    CHECK_ERROR(finish(jobs[1]), PRO_ETIMEDOUT);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_ERROR(jobs[2]->result, PRO_ECANCELED);
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        CHECK_EQ(jobs[i]->result.bytes, 7);
}

static pro_result succeed_when_stopped(pro_job *job, void *arg) {
    return (pro_result){.bytes = wait_at_gate(job, arg).bytes};
}

TEST(work, a_job_that_finishes_despite_a_cancel_reports_success) {
    gate shut = {0};
    probe *job = start(loop, pro_work(succeed_when_stopped, &shut));
    POLL_UNTIL(loop, shut.entered == 1);
    pro_cancel(&job->op);
    CHECK_BYTES(finish(job), 7);
}

TEST(work, thousands_of_racing_cancels_report_truly_whether_the_job_ran) {
    gate open = {.open = true};
    probe jobs[16] = {0};
    unsigned succeeded = 0;
    for (int round = 0; round < 300; round++) {
        for (size_t i = 0; i < COUNT_OF(jobs); i++) {
            jobs[i].loop = loop;
            restart(&jobs[i], pro_work(wait_at_gate, &open));
            pro_cancel(&jobs[test_random(COUNT_OF(jobs))].op);
        }
        for (size_t i = 0; i < COUNT_OF(jobs); i++)
            succeeded += !finish(&jobs[i]).error;
    }
    CHECK_EQ(succeeded, open.entered);
}
