/* Many waits on one object of the library's own. */
#include "growth.h"

#include <stdatomic.h>
#include <stdlib.h>

GROWTH_TEST(waits, channel, 10000) {
    pro_channel *channel;
    int item = 0;
    CHECK_OK(pro_channel_create(loop, sizeof item, count / 2, NULL, &channel));
    wait_and_cancel(loop, pro_channel_recv(channel, &item), count);
    crowd *senders = crowd_start(loop, pro_channel_send(channel, &item), count);
    CHECK_EQ(crowd_finish(crowd_start(loop, pro_channel_recv(channel, &item), count)), 0);
    CHECK_EQ(crowd_finish(senders), 0);
    pro_channel_destroy(channel);
}

static pro_request *copies_of(pro_request request, size_t count) {
    pro_request *requests = calloc(count, sizeof *requests);
    CHECK(requests);
    for (size_t i = 0; i < count; i++)
        requests[i] = request;
    return requests;
}

GROWTH_TEST(waits, cases_of_a_select, 20000) {
    pro_channel *channel;
    CHECK_OK(pro_channel_create(loop, 0, 0, NULL, &channel));
    pro_request *cases = copies_of(pro_channel_recv(channel, NULL), count);
    wait_and_cancel(loop, pro_select(cases, count), 4);
    free(cases);
    pro_channel_destroy(channel);
}

GROWTH_TEST(waits, mutex, 10000) {
    pro_mutex *mutex;
    CHECK_OK(pro_mutex_create(loop, &mutex));
    CHECK(pro_mutex_try_lock(mutex));
    wait_and_cancel(loop, pro_mutex_lock(mutex), count);
    crowd *lockers = crowd_start(loop, pro_mutex_lock(mutex), count);
    CHECK_OK(pro_mutex_unlock(mutex));
    CHECK_EQ(crowd_finish(lockers), 0);
    pro_mutex_destroy(mutex);
}

GROWTH_TEST(waits, semaphore, 10000) {
    pro_semaphore *semaphore;
    CHECK_OK(pro_semaphore_create(loop, count / 10, &semaphore));
    CHECK_EQ(crowd_finish(crowd_start(loop, pro_semaphore_acquire(semaphore), count)), 0);
    pro_semaphore_destroy(semaphore);
}

GROWTH_TEST(waits, event, 10000) {
    pro_event *event;
    CHECK_OK(pro_event_create(loop, &event));
    wait_and_cancel(loop, pro_event_wait(event), count);
    crowd *waits = crowd_start(loop, pro_event_wait(event), count);
    pro_event_set(event);
    CHECK_EQ(crowd_finish(waits), 0);
    pro_event_destroy(event);
}

static pro_result emit_forever(void *arg) {
    (void)arg;
    while (!pro_emit(pro_result_of_number(1))) {
    }
    return (pro_result){0};
}

GROWTH_TEST(waits, stream, 5000) {
    pro_stream *stream;
    CHECK_OK(pro_stream_create(loop, pro_generate(emit_forever, NULL, NULL), count, &stream));
    CHECK_EQ(crowd_finish(crowd_start(loop, pro_next(stream), count)), 0);
    CHECK_OK(pro_block_on(loop, pro_stream_finish(stream)));
}

GROWTH_TEST(waits, scope, 10000) {
    pro_scope *scope;
    CHECK_OK(pro_scope_create(loop, &(pro_scope_options){.limit = count / 4}, &scope));
    for (size_t i = 0; i < count; i++)
        CHECK_OK(pro_fork(scope, i % 2 ? pro_never() : pro_nop(), NULL));
    crowd *joins = crowd_start(loop, pro_scope_join(scope), count);
    pro_scope_cancel(scope);
    CHECK_EQ(crowd_finish(joins), count);
    pro_scope_destroy(scope);
}

GROWTH_TEST(waits, members_of_a_combinator, 10000) {
    pro_request *members = copies_of(pro_nop(), count);
    CHECK_OK(pro_block_on(loop, pro_race(members, NULL, count)));
    CHECK_OK(pro_block_on(loop, pro_sequence(members, NULL, count)));
    free(members);
}

GROWTH_TEST(waits, timers, 10000) {
    wait_and_cancel(loop, pro_sleep_until(pro_now() + HOUR), count);
    CHECK_EQ(crowd_finish(crowd_start(loop, pro_sleep(0), count)), 0);
}

static pro_result wait_until_stopped(pro_job *job, void *arg) {
    (void)arg;
    while (!pro_job_stopping(job)) {
    }
    return pro_result_of_error(PRO_ECANCELED);
}

static pro_result do_nothing(pro_job *job, void *arg) {
    (void)job;
    (void)arg;
    return (pro_result){0};
}

GROWTH_TEST(waits, thread_pool, 5000) {
    pro_pool *pool;
    pro_pool_options options = {.threads = 1, .queue_limit = 8, .when_full = PRO_POOL_WAIT};
    CHECK_OK(pro_pool_create(&pool, &options, NULL));
    wait_and_cancel(loop, pro_pool_run(pool, wait_until_stopped, NULL), count);
    CHECK_EQ(crowd_finish(crowd_start(loop, pro_pool_run(pool, do_nothing, NULL), count)), 0);
    pro_pool_release(pool);
}

static void count_post(pro_loop *loop, void *posts) {
    (void)loop;
    ++*(size_t *)posts;
}

GROWTH_TEST(waits, inbox, 16000) {
    pro_inbox *inbox = pro_loop_inbox(loop);
    for (int round = 0; round < 4; round++) {
        size_t posts = 0;
        for (size_t i = 0; i < count; i++)
            CHECK_OK(pro_post(inbox, count_post, &posts));
        RUN_UNTIL(loop, posts == count);
    }
    pro_inbox_release(inbox);
}

GROWTH_TEST(waits, keys_of_a_context, 5000) {
    static char keys[5000];
    for (size_t i = 0; i < 2 * count; i++)
        CHECK_OK(pro_context_set(loop, &keys[i % count], &keys[i / 2], NULL));
    note_memory();
    for (size_t i = 0; i < count; i++)
        CHECK(pro_context_get(loop, &keys[i]) == &keys[(count + i) / 2]);
    pro_context_release(pro_context_swap(loop, NULL));
}

static char *destroyed_last;

static void check_newest_first(void *value) {
    CHECK(!destroyed_last || (char *)value == destroyed_last - 1);
    destroyed_last = value;
}

TEST(waits, a_context_destroys_its_newest_value_first) {
    static char values[1000];
    static char keys[sizeof values];
    for (size_t i = 0; i < sizeof values; i++)
        CHECK_OK(pro_context_set(loop, &keys[i * 7 % sizeof keys], &values[i], check_newest_first));
    pro_context_release(pro_context_swap(loop, NULL));
    CHECK(destroyed_last == values);
}
