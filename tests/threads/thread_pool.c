/* Thread pools as bulkheads. */
#include "support/common.h"

#include <stdatomic.h>

/* Jobs that hold their thread until the gate opens or they are told to stop. */
typedef struct gate {
    atomic_uint entered;
    atomic_bool open;
} gate;

static pro_result wait_at_gate(pro_job *job, void *arg) {
    gate *self = arg;
    self->entered++;
    WAIT_UNTIL(self->open || pro_job_stopping(job));
    return (pro_result){.error = self->open ? 0 : PRO_ECANCELED};
}

/* Jobs of a pool with one thread, which record the order in which they ran. */
static PER_TEST char trail[16];

static pro_result leave_mark(pro_job *job, void *mark) {
    (void)job;
    trail[strlen(trail)] = *(const char *)mark;
    return (pro_result){0};
}

static probe *mark(pro_loop *loop, pro_pool *pool, pro_priority priority, const char *letter) {
    return start(loop, pro_pool_run_with_priority(pool, priority, leave_mark, (void *)letter));
}

static void release_pool(void *pool) {
    pro_pool_release(pool);
}

static pro_pool *pool_with(uint32_t threads, uint32_t queue_limit, pro_pool_policy when_full) {
    pro_pool_options options = {.allocator = test_allocator(),
                                .threads = threads,
                                .queue_limit = queue_limit,
                                .when_full = when_full};
    pro_pool *pool;
    CHECK_OK(pro_pool_create(&pool, &options, NULL));
    test_cleanup(release_pool, pool);
    return pool;
}

static probe *occupy(pro_loop *loop, pro_pool *pool, gate *shut) {
    unsigned before = shut->entered;
    probe *job = start(loop, pro_pool_run(pool, wait_at_gate, shut));
    WAIT_UNTIL(shut->entered > before);
    return job;
}

static void open_and_drain(pro_loop *loop, gate *shut) {
    shut->open = true;
    CHECK_OK(pro_loop_run(loop));
}

static pro_pool_stats count(const pro_pool *pool) {
    pro_pool_stats stats = pro_pool_get_stats(pool);
    CHECK_EQ(stats.submitted, stats.running + stats.queued + stats.waiting + stats.completed +
                                  stats.refused + stats.dropped + stats.cancelled);
    CHECK_LE(stats.threads, stats.thread_limit);
    return stats;
}

TEST(thread_pool, has_defaults_and_refuses_bad_arguments) {
    pro_pool *pool;
    pro_reason why;
    CHECK_ERROR(pro_pool_create(&pool, &(pro_pool_options){.threads = 4097}, &why), PRO_EINVAL);
    CHECK(!pool);
    CHECK_CONTAINS(why.text, "threads");
    CHECK_ERROR(pro_pool_create(&pool, &(pro_pool_options){.when_full = 3}, &why), PRO_EINVAL);
    CHECK_CONTAINS(why.text, "when_full");
    CHECK_ERROR(pro_pool_create(NULL, NULL, NULL), PRO_EINVAL);

    CHECK_OK(pro_pool_create(&pool, NULL, NULL));
    CHECK_TEXT(pro_pool_name(pool), "pool");
    CHECK_GE(count(pool).thread_limit, 1);
    CHECK_GIVES(loop, pro_pool_run(NULL, leave_mark, NULL), PRO_EINVAL);
    CHECK_GIVES(loop, pro_pool_run(pool, NULL, NULL), PRO_EINVAL);
    CHECK_GIVES(loop, pro_pool_run_with_priority(pool, 2, leave_mark, NULL), PRO_EINVAL);
    CHECK_EQ(count(pool).threads, 0);
    pro_pool_release(pool);

    pro_pool_options options = {.name = "0123456789012345678901234567890 and more"};
    CHECK_OK(pro_pool_create(&pool, &options, NULL));
    CHECK_TEXT(pro_pool_name(pool), "0123456789012345678901234567890");
    probe *job = mark(loop, pool, PRO_PRIORITY_NORMAL, "a");
    pro_pool_release(pool); /* the job keeps it */
    CHECK_OK(finish(job));
}

TEST(thread_pool, starts_threads_only_when_needed_and_up_to_its_limit) {
    pro_pool *pool = pool_with(3, 2, PRO_POOL_WAIT);
    for (int i = 0; i < 5; i++)
        CHECK_OK(finish(mark(loop, pool, PRO_PRIORITY_NORMAL, "a")));
    CHECK_EQ(count(pool).threads, 1);

    gate shut = {0};
    for (int i = 0; i < 9; i++)
        start(loop, pro_pool_run(pool, wait_at_gate, &shut));
    WAIT_UNTIL(shut.entered == 3);
    CHECK_OK(pro_block_on(loop, pro_sleep(5 * MS)));
    pro_pool_stats stats = count(pool);
    CHECK(stats.threads == 3 && stats.running == 3 && stats.queued == 2 && stats.waiting == 4);

    open_and_drain(loop, &shut);
    stats = count(pool);
    CHECK(stats.completed == 14 && stats.queued_peak == 6 && shut.entered == 9);
    CHECK_GE(stats.wait_longest, 5 * MS);
    CHECK_GE(stats.wait_total, 6 * (5 * MS));
    CHECK_GE(stats.run_total, 3 * (5 * MS));
}

TEST(thread_pool, runs_the_oldest_job_of_the_highest_priority) {
    pro_pool *pool = pool_with(1, 2, PRO_POOL_WAIT);
    gate shut = {0};
    occupy(loop, pool, &shut);
    mark(loop, pool, PRO_PRIORITY_LOW, "e");
    mark(loop, pool, PRO_PRIORITY_NORMAL, "c");
    mark(loop, pool, PRO_PRIORITY_HIGH, "a");
    mark(loop, pool, PRO_PRIORITY_LOW, "f");
    mark(loop, pool, PRO_PRIORITY_HIGH, "b");
    mark(loop, pool, PRO_PRIORITY_NORMAL, "d");
    open_and_drain(loop, &shut);
    CHECK_TEXT(trail, "abcdef");
}

TEST(thread_pool, refuses_what_does_not_fit_and_then_recovers) {
    pro_pool *pool = pool_with(1, 2, PRO_POOL_REFUSE);
    gate shut = {0};
    occupy(loop, pool, &shut);
    mark(loop, pool, PRO_PRIORITY_LOW, "a");
    probe *withdrawn = mark(loop, pool, PRO_PRIORITY_LOW, "x");
    CHECK_ERROR(finish(mark(loop, pool, PRO_PRIORITY_HIGH, "y")), PRO_EFULL);
    pro_cancel(&withdrawn->op);
    mark(loop, pool, PRO_PRIORITY_LOW, "b");
    open_and_drain(loop, &shut);
    CHECK_ERROR(withdrawn->result, PRO_ECANCELED);
    CHECK_TEXT(trail, "ab");
    CHECK(count(pool).refused == 1 && count(pool).cancelled == 1);
}

TEST(thread_pool, without_a_queue_takes_a_job_exactly_if_a_thread_is_free) {
    pro_pool *pool = pool_with(2, PRO_POOL_NO_QUEUE, PRO_POOL_REFUSE);
    for (int round = 0; round < 20; round++) {
        gate shut = {0};
        probe *first = start(loop, pro_pool_run(pool, wait_at_gate, &shut));
        probe *second = start(loop, pro_pool_run(pool, wait_at_gate, &shut));
        CHECK_GIVES(loop, pro_pool_run(pool, wait_at_gate, &shut), PRO_EFULL);
        open_and_drain(loop, &shut);
        CHECK_OK(first->result);
        CHECK_OK(second->result);
    }
}

TEST(thread_pool, drops_the_oldest_job_of_the_lowest_priority) {
    pro_pool *pool = pool_with(1, 3, PRO_POOL_DROP_OLDEST);
    gate shut = {0};
    occupy(loop, pool, &shut);
    probe *oldest = mark(loop, pool, PRO_PRIORITY_NORMAL, "x");
    probe *lowest = mark(loop, pool, PRO_PRIORITY_LOW, "y");
    mark(loop, pool, PRO_PRIORITY_NORMAL, "b");
    mark(loop, pool, PRO_PRIORITY_HIGH, "a");
    CHECK_ERROR(finish(lowest), PRO_EDROPPED);
    CHECK_ERROR(finish(mark(loop, pool, PRO_PRIORITY_LOW, "z")), PRO_EDROPPED);
    mark(loop, pool, PRO_PRIORITY_NORMAL, "c");
    CHECK_ERROR(finish(oldest), PRO_EDROPPED);
    open_and_drain(loop, &shut);
    CHECK_TEXT(trail, "abc");
    CHECK_EQ(count(pool).dropped, 3);
}

TEST(thread_pool, a_deadline_ends_a_queued_a_waiting_and_a_running_job) {
    pro_pool *pool = pool_with(1, 1, PRO_POOL_WAIT);
    gate shut = {0};
    probe *running = occupy(loop, pool, &shut);
    probe *queued = mark(loop, pool, PRO_PRIORITY_NORMAL, "x");
    probe *waiting = mark(loop, pool, PRO_PRIORITY_NORMAL, "y");
    probe *jobs[] = {waiting, queued, running};
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        pro_set_deadline(&jobs[i]->op, pro_now() + MS);
        CHECK_ERROR(finish(jobs[i]), PRO_ETIMEDOUT);
    }
    CHECK_GIVES(loop, pro_timeout(pro_pool_run(pool, leave_mark, "z"), -1), PRO_ETIMEDOUT);
    CHECK_TEXT(trail, "");
    CHECK(count(pool).cancelled == 2 && count(pool).completed == 1);
}

TEST(thread_pool, closing_stops_the_running_and_turns_away_the_rest) {
    pro_pool *pool = pool_with(1, 1, PRO_POOL_WAIT);
    gate shut = {0};
    probe *running = occupy(loop, pool, &shut);
    probe *queued = mark(loop, pool, PRO_PRIORITY_NORMAL, "x");
    pro_pool_close(pool);
    pro_pool_close(pool);
    CHECK_ERROR(finish(mark(loop, pool, PRO_PRIORITY_NORMAL, "y")), PRO_ECLOSED);
    CHECK_ERROR(finish(queued), PRO_ECLOSED);
    CHECK_ERROR(finish(running), PRO_ECANCELED);
    CHECK_TEXT(trail, "");
    CHECK(count(pool).cancelled == 1 && count(pool).refused == 1);
}

TEST(thread_pool, a_loops_end_takes_only_its_own_jobs) {
    pro_pool *pool = pool_with(1, 0, PRO_POOL_WAIT);
    pro_loop *other = test_loop(NULL);
    gate shut = {0};
    probe *running = occupy(other, pool, &shut);
    probe *survivor = mark(loop, pool, PRO_PRIORITY_NORMAL, "a");
    CHECK_OK(pro_loop_destroy(other));
    CHECK_ERROR(running->result, PRO_ECANCELED);
    CHECK_OK(finish(survivor));
}

static pro_result read_context(pro_job *job, void *key) {
    return (pro_result){.error = pro_context_find(pro_job_context(job), key) == key ? 0 : PRO_EIO};
}

TEST(thread_pool, a_job_sees_its_submitters_context) {
    static char key;
    CHECK_OK(pro_context_set(loop, &key, &key, NULL));
    CHECK_OK(pro_block_on(loop, pro_pool_run(pool_with(1, 0, PRO_POOL_WAIT), read_context, &key)));
}

TEST(thread_pool, a_lack_of_memory_fails_only_the_job) {
    pro_pool *pool = pool_with(1, 0, PRO_POOL_WAIT);
    gate open = {.open = true};
    for (uint64_t allowed = 0; !open.entered; allowed++) {
        memory_fail_after(allowed);
        pro_result result = pro_block_on(loop, pro_pool_run(pool, wait_at_gate, &open));
        memory_restore();
        CHECK_ERROR(result, open.entered ? 0 : PRO_ENOMEM);
    }
    CHECK_GE(count(pool).refused, 1);
}

/* Looks up "stuck" at the gate, and anything else as localhost. */
static int look_up(const char *host, pro_family family, pro_address *addresses, void *arg) {
    gate *shut = arg;
    if (strcmp(host, "stuck") == 0) {
        shut->entered++;
        WAIT_UNTIL(shut->open);
    }
    return pro_system_lookup("localhost", family, addresses, NULL);
}

BARE_TEST(thread_pool, files_names_work_and_pools_never_share_a_limit) {
    enum {
        KINDS = 3
    };
    for (size_t spared = 0; spared < KINDS; spared++) {
        pro_loop *loop = test_loop(&(pro_loop_options){.file_threads = 1, .work_threads = 1});
        pro_pool *pool = pool_with(1, 0, PRO_POOL_WAIT);
        gate shut = {0};
        gate open = {.open = true};
        pro_address found;
        CHECK_OK(pro_loop_set_resolver(
            loop, &(pro_resolver_options){.lookup = look_up, .arg = &shut, .threads = 1}));
        pro_request stuck[KINDS] = {pro_work(wait_at_gate, &shut),
                                    pro_pool_run(pool, wait_at_gate, &shut),
                                    pro_resolve("stuck", PRO_FAMILY_NONE, &found, 1)};
        pro_request quick[KINDS] = {pro_work(wait_at_gate, &open),
                                    pro_pool_run(pool, wait_at_gate, &open),
                                    pro_resolve("quick", PRO_FAMILY_NONE, &found, 1)};
        for (size_t kind = 0; kind < KINDS; kind++)
            if (kind != spared)
                start(loop, stuck[kind]);
        WAIT_UNTIL(shut.entered == KINDS - 1);

        CHECK_OK(pro_block_on(loop, quick[spared]));
        CHECK_OK(pro_block_on(loop, pro_write_file(test_path("file"), "x", 1)));
        CHECK_EQ(pro_loop_get_pool_stats(loop, PRO_LOOP_POOL_FILES).thread_limit, 1);
        CHECK_EQ(pro_loop_get_pool_stats(loop, PRO_LOOP_POOL_WORK).running, spared != 0);
        CHECK_EQ(count(pool).running, spared != 1);
        CHECK_EQ(pro_loop_get_pool_stats(loop, PRO_LOOP_POOL_NAMES).running, spared != 2);
        open_and_drain(loop, &shut);
    }
}

typedef struct crowd {
    pro_pool *pool;
    gate open;
    atomic_uint succeeded;
} crowd;

static void record(pro_op *op, pro_result result, void *arg) {
    (void)op;
    CHECK(!result.error || result.error == PRO_ECANCELED || result.error == PRO_EDROPPED);
    ((crowd *)arg)->succeeded += !result.error;
}

static void submit_and_cancel(void *arg) {
    crowd *self = arg;
    pro_loop *loop;
    CHECK_OK(pro_loop_create(&loop, NULL, NULL));
    pro_op ops[8] = {0};
    for (size_t round = 0; round < 200; round++) {
        for (int i = 0; i < 8; i++)
            CHECK_OK(pro_submit(
                loop, &ops[i],
                pro_pool_run_with_priority(self->pool, i % 3 - 1, wait_at_gate, &self->open),
                record, self));
        pro_cancel(&ops[round % 8]);
        count(self->pool);
        CHECK_OK(pro_loop_run(loop));
    }
    CHECK_OK(pro_loop_destroy(loop));
}

BARE_TEST(thread_pool, loops_that_share_one_learn_truly_which_jobs_ran) {
    crowd shared = {.pool = pool_with(2, 4, PRO_POOL_DROP_OLDEST), .open.open = true};
    test_thread *threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = thread_start(submit_and_cancel, &shared);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        thread_join(threads[i]);
    CHECK_EQ(shared.succeeded, shared.open.entered);
    CHECK_EQ(count(shared.pool).completed, shared.succeeded);
    CHECK_EQ(count(shared.pool).submitted, 3 * 200 * 8);
}
