#include "growth.h"

#include <stdlib.h>

typedef struct job_queue {
    pro_loop *loop;
    pro_future *tail;
    size_t done;
} job_queue;

static pro_future *do_job(pro_result result, void *arg) {
    (void)result;
    job_queue *queue = arg;
    queue->done++;
    return pro_async(queue->loop, pro_nop());
}

static pro_future *take_turn(pro_result result, void *arg) {
    (void)result;
    job_queue *queue = arg;
    queue->tail = pro_then(queue->tail, do_job, queue);
    note_memory();
    return pro_future_retain(queue->tail);
}

GROWTH_TEST(futures, steps_that_return_their_place_in_a_queue, 10000) {
    job_queue queue = {.loop = loop, .tail = pro_async(loop, pro_nop())};
    for (size_t i = 0; i < count; i++)
        pro_future_release(pro_then(pro_async(loop, pro_nop()), take_turn, &queue));
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(queue.done, count);
    pro_future_release(queue.tail);
}

static pro_future *return_stored(pro_result result, void *stored) {
    (void)result;
    return pro_future_retain(*(pro_future **)stored);
}

static pro_result pass_on(pro_result result, void *arg) {
    (void)arg;
    return result;
}

GROWTH_TEST(futures, steps_that_return_places_all_along_a_chain, 10000) {
    pro_future **chain = calloc(count, sizeof(pro_future *));
    CHECK(chain);
    chain[0] = pro_async(loop, pro_never());
    for (size_t i = 1; i < count; i++)
        chain[i] = pro_map(pro_future_retain(chain[i - 1]), pass_on, NULL);
    for (size_t i = 0; i < count; i++)
        pro_future_release(pro_then(pro_async(loop, pro_nop()), return_stored,
                                    &chain[test_random((uint32_t)count)]));
    settle(loop);
    note_memory();
    for (size_t i = 0; i < count; i++)
        pro_future_cancel(chain[i]);
    CHECK_OK(pro_loop_run(loop));
    for (size_t i = 0; i < count; i++) {
        CHECK_ERROR(pro_future_peek(chain[i]), PRO_ECANCELED);
        pro_future_release(chain[i]);
    }
    free(chain);
}

/* Every future's step returns another at random, mostly a near one, which makes long chains and
 * some rings. The step that would close a ring must be refused, and no other. */
TEST(futures, exactly_the_steps_that_close_a_ring_are_refused) {
    enum {
        COUNT = 3000
    };
    pro_future **futures = test_alloc(COUNT * sizeof(pro_future *));
    pro_promise **triggers = test_alloc(COUNT * sizeof(pro_promise *));
    int *targets = test_alloc(COUNT * sizeof(int));
    bool *stepped = test_alloc(COUNT);
    for (int i = 0; i < COUNT; i++) {
        int hop = i % 100 == 99 ? COUNT - (int)test_random(90) : 1 + (int)test_random(2);
        targets[i] = (i + hop) % COUNT;
        futures[i] =
            pro_then(pro_promise_create(loop, &triggers[i]), return_stored, &futures[targets[i]]);
    }
    int rings = 0;
    for (int turn = 0; turn < COUNT; turn++) {
        int chosen = turn * 1237 % COUNT;
        int source = targets[chosen];
        while (stepped[source] && !pro_future_is_settled(futures[source]))
            source = targets[source];
        bool refused = source == chosen || pro_future_is_settled(futures[source]);
        rings += source == chosen;
        stepped[chosen] = true;
        CHECK_OK(pro_promise_settle(triggers[chosen], (pro_result){0}));
        pro_promise_release(triggers[chosen]);
        do
            CHECK_OK(pro_loop_run_once(loop, 0));
        while (pro_loop_get_stats(loop).ready_depth);
        CHECK_ERROR(pro_future_peek(futures[chosen]), refused ? PRO_EDEADLOCK : PRO_EAGAIN);
    }
    CHECK_GE(rings, 5);
    for (int i = 0; i < COUNT; i++)
        pro_future_release(futures[i]);
}

static void count_listener(pro_future *future, pro_result result, void *calls) {
    (void)future;
    (void)result;
    ++*(size_t *)calls;
}

GROWTH_TEST(futures, waits_listeners_steps_and_timeouts_on_one, 5000) {
    pro_future *shared = pro_async(loop, pro_never());
    wait_and_cancel(loop, pro_future_watch(shared), count);
    size_t calls = 0;
    for (size_t i = 0; i < count; i++) {
        CHECK_OK(pro_future_listen(shared, count_listener, &calls));
        pro_future_release(pro_map(pro_future_retain(shared), pass_on, NULL));
        shared = pro_future_timeout(shared, HOUR);
    }
    crowd *waits = crowd_start(loop, pro_future_wait(shared), count);
    pro_future_cancel(shared);
    pro_future_release(shared);
    CHECK_EQ(crowd_finish(waits), count);
    CHECK_EQ(calls, count);
}
