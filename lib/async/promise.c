/* Promises. A promise's future is that of an op, which a task from any thread finishes.
 *
 * Settling and cancelling race to move `state` on from PENDING. If settling wins, the op ignores
 * the cancel and waits for the task. A loop takes tasks as long as it has an op, so that post
 * cannot fail. If cancelling wins, the settler never touches the loop.
 */
#include "futures.h"

#include <stdatomic.h>

#define CACHED_PROMISES_MAX 1024

typedef enum promise_state {
    PROMISE_PENDING,
    PROMISE_SETTLED,
    PROMISE_CANCELLED
} promise_state;

struct pro_promise {
    atomic_int state;
    atomic_int references; /* one for the op, and one for all the holders together */
    atomic_size_t holders;
    pro_task delivery;
    pro_result result;
    pro_op *op;
    pro_inbox *inbox;
    pro_allocator allocator;
    pro_promise *next_cached;
};

/* Any thread may be the one to free a promise, so promises cannot use pro_loop_allocate. This
 * cache keeps those whose last reference was dropped on the loop's thread. */
typedef struct promise_cache {
    pro_promise *first;
    size_t count;
} promise_cache;

static void promise_free(pro_promise *promise) {
    pro_inbox_release(promise->inbox);
    promise->allocator.release(promise->allocator.state, promise, sizeof *promise);
}

static pro_promise *cache_pop(promise_cache *cache) {
    pro_promise *promise = cache ? cache->first : NULL;
    if (promise) {
        cache->first = promise->next_cached;
        cache->count--;
    }
    return promise;
}

static void cache_destroy(pro_loop *loop, void *cache) {
    (void)loop;
    for (pro_promise *promise; (promise = cache_pop(cache));)
        promise_free(promise);
}

static const pro_extension cache_extension = {.size = sizeof(promise_cache),
                                              .destroy = cache_destroy};

/* Returns the state that it found. */
static promise_state claim(pro_promise *promise, promise_state outcome) {
    int found = PROMISE_PENDING;
    atomic_compare_exchange_strong(&promise->state, &found, (int)outcome);
    return (promise_state)found;
}

static pro_promise *promise_of(pro_op *op) {
    return pro_op_request(op)->args[0].pointer;
}

static void promise_start(pro_op *op) {
    promise_of(op)->op = op;
}

static void promise_cancel(pro_op *op) {
    if (claim(promise_of(op), PROMISE_CANCELLED) == PROMISE_PENDING)
        finish_with(op, PRO_ECANCELED);
}

static void promise_dispose(pro_op *op) {
    pro_promise *promise = promise_of(op);
    if (atomic_fetch_sub(&promise->references, 1) != 1)
        return;
    promise_cache *cache = pro_loop_extension(pro_op_loop(op), &cache_extension);
    if (!cache || cache->count == CACHED_PROMISES_MAX) {
        promise_free(promise);
        return;
    }
    promise->next_cached = cache->first;
    cache->first = promise;
    cache->count++;
}

/* Only inside pro_promise_create, so no other thread knows the promise yet. */
static void promise_discard(const pro_request *request) {
    pro_promise *promise = request->args[0].pointer;
    claim(promise, PROMISE_CANCELLED);
    atomic_fetch_sub(&promise->references, 1);
}

static const pro_class promise_class = {.name = "promise",
                                        .flags = PRO_CLASS_ALWAYS_STARTS,
                                        .start = promise_start,
                                        .cancel = promise_cancel,
                                        .dispose = promise_dispose,
                                        .discard = promise_discard};

static void deliver(pro_task *task) {
    pro_promise *promise = CONTAINER_OF(task, pro_promise, delivery);
    pro_op_finish(promise->op, promise->result);
}

static pro_promise *promise_allocate(pro_loop *loop) {
    pro_promise *promise = cache_pop(pro_loop_extension(loop, &cache_extension));
    if (promise)
        return promise;
    const pro_allocator *allocator = pro_loop_allocator(loop);
    promise = allocator->allocate(allocator->state, sizeof *promise);
    if (promise) {
        promise->allocator = *allocator;
        promise->inbox = pro_loop_inbox(loop);
    }
    return promise;
}

pro_future *pro_promise_create(pro_loop *loop, pro_promise **promise) {
    if (promise)
        *promise = NULL;
    if (!promise || !loop || pro_loop_state_of(loop) == PRO_LOOP_CLOSED)
        return pro_future_ready(loop, pro_result_of_error(PRO_EINVAL));
    pro_promise *made = promise_allocate(loop);
    if (!made)
        return pro__future_without_memory(loop);
    atomic_init(&made->state, PROMISE_PENDING);
    atomic_init(&made->references, 2);
    atomic_init(&made->holders, 1);
    made->delivery.run = deliver;
    *promise = made;
    return pro_async(loop, (pro_request){.kind = &promise_class, .args = {{.pointer = made}}});
}

int pro_promise_settle(pro_promise *promise, pro_result result) {
    promise_state found = promise ? claim(promise, PROMISE_SETTLED) : PROMISE_CANCELLED;
    if (found != PROMISE_PENDING)
        return found == PROMISE_SETTLED ? PRO_ESETTLED : PRO_ECANCELED;
    promise->result = result;
    promise->result.more = false;
    /* The future's listener may free the promise and the loop before the post has returned. */
    pro_inbox *inbox = pro_inbox_retain(promise->inbox);
    int error = pro_post_task(inbox, &promise->delivery);
    pro_inbox_release(inbox);
    return error;
}

bool pro_promise_is_cancelled(const pro_promise *promise) {
    return !promise || atomic_load(&((pro_promise *)promise)->state) == PROMISE_CANCELLED;
}

pro_promise *pro_promise_retain(pro_promise *promise) {
    if (promise)
        atomic_fetch_add(&promise->holders, 1);
    return promise;
}

void pro_promise_release(pro_promise *promise) {
    if (!promise || atomic_fetch_sub(&promise->holders, 1) != 1)
        return;
    pro_promise_settle(promise, pro_result_of_error(PRO_EABANDONED));
    if (atomic_fetch_sub(&promise->references, 1) == 1)
        promise_free(promise);
}
