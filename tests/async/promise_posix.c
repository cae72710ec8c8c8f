#include "support/async.h"

#include <pthread.h>

TEST(promise, settles_once) {
    pro_promise *promise;
    pro_future *future = pro_promise_create(loop, &promise);
    CHECK_OK(pro_promise_settle(promise, pro_result_of_number(1)));
    CHECK_ERROR(pro_promise_settle(promise, pro_result_of_number(2)), PRO_ESETTLED);
    pro_future_cancel(future);
    CHECK_EQ(outcome_of(loop, future).number, 1);
    pro_promise_release(promise);
}

TEST(promise, dropped_unsettled_it_fails_its_future) {
    pro_promise *promise;
    pro_future *future = pro_promise_create(loop, &promise);
    pro_promise_release(promise);
    CHECK_ERROR(outcome_of(loop, future), PRO_EABANDONED);
}

TEST(promise, outlives_its_loop_and_leaves_the_value_with_the_caller) {
    int releases = 0;
    pro_promise *promise;
    pro_future_release(pro_promise_create(loop, &promise));
    CHECK(!pro_promise_is_cancelled(promise));
    CHECK_OK(pro_loop_destroy(loop));
    CHECK(pro_promise_is_cancelled(promise));
    CHECK_ERROR(pro_promise_settle(promise, counted_value(&releases)), PRO_ECANCELED);
    pro_promise_release(promise);
    CHECK_EQ(releases, 0);
}

typedef struct worker_job {
    pro_loop *loop;
    pro_promise *promise;
    int releases;
    int settle_error;
} worker_job;

static void *settle_promise(void *arg) {
    worker_job *job = arg;
    job->settle_error = pro_promise_settle(job->promise, counted_value(&job->releases));
    return NULL;
}

static void tear_everything_down(pro_future *future, pro_result result, void *arg) {
    worker_job *job = arg;
    CHECK_OK(result);
    pro_future_release(future);
    pro_promise_release(job->promise);
    CHECK_OK(pro_loop_destroy(job->loop));
}

BARE_TEST(promise, its_listener_may_free_it_and_destroy_the_loop) {
    for (int round = 0; round < 100; round++) {
        worker_job job = {0};
        pro_loop_options options = test_options(NULL);
        CHECK_OK(pro_loop_create(&job.loop, &options, NULL));
        CHECK_OK(pro_future_listen(pro_promise_create(job.loop, &job.promise), tear_everything_down,
                                   &job));
        pthread_t worker;
        CHECK_EQ(pthread_create(&worker, NULL, settle_promise, &job), 0);
        CHECK_OK(pro_loop_run(job.loop));
        CHECK_EQ(pthread_join(worker, NULL), 0);
        CHECK_OK(job.settle_error);
        CHECK_EQ(job.releases, 1);
    }
}

BARE_TEST(promise, a_value_that_races_destruction_has_one_owner) {
    for (int round = 0; round < 200; round++) {
        worker_job job = {0};
        pro_loop_options options = test_options(NULL);
        CHECK_OK(pro_loop_create(&job.loop, &options, NULL));
        pro_future_release(pro_promise_create(job.loop, &job.promise));
        pthread_t worker;
        CHECK_EQ(pthread_create(&worker, NULL, settle_promise, &job), 0);
        CHECK_OK(pro_loop_run_once(job.loop, round % 4 * 20 * PRO_MICROSECOND));
        CHECK_OK(pro_loop_destroy(job.loop));
        CHECK_EQ(pthread_join(worker, NULL), 0);
        CHECK_ERROR(job.settle_error, job.releases ? 0 : PRO_ECANCELED);
        pro_promise_release(job.promise);
    }
}
