/* Waitables that several loops share.
 *
 * A lock guards such an object. The thread that holds it decides how a waiting op ends, and after
 * unlocking sends a wake-up to the op's loop, which alone may finish the op. A cancel that comes in
 * between is too late, and the op reports its real result. The op is in flight until its wake-up
 * has run, so its loop still takes tasks even if it is being destroyed.
 *
 * Everything here also works on a waitable that is not shared, and then takes no lock. */
#ifndef PROACTOR_ASYNC_SHARED_H
#define PROACTOR_ASYNC_SHARED_H

#include "base/memory.h"
#include "waitable.h"

/* Like pro__waitable_create. `loop` may be NULL, and only supplies the allocator. */
void *pro__shared_create(pro_loop *loop, size_t size, size_t count, size_t item_size);
void pro__shared_release(waitable *object);
const pro_allocator *pro__shared_allocator(const waitable *object);

/* A task for the loop of `op`, which must stay in flight until the task has run. */
typedef struct wakeup {
    pro_task task;
    pro_op *op;
} wakeup;

/* The wake-ups to send after unlocking, in order. */
typedef struct wakeups {
    pro_task *first;
    pro_task *last;
    pro_op *starting; /* the op whose start hook holds the lock, or NULL */
} wakeups;

void pro__wakeups_add(wakeups *woken, wakeup *added);
void pro__wakeups_send(wakeups *woken);

void pro__shared_lock(const waitable *object);
void pro__shared_unlock(const waitable *object);

static inline void shared_lock(const waitable *object) {
    if (object->shared)
        pro__shared_lock(object);
}

/* `woken` may be NULL. */
static inline void shared_unlock(const waitable *object, wakeups *woken) {
    if (object->shared)
        pro__shared_unlock(object);
    if (woken && woken->first)
        pro__wakeups_send(woken);
}

static inline size_t shared_read(const waitable *object, const size_t *field) {
    shared_lock(object);
    size_t value = *field;
    shared_unlock(object, NULL);
    return value;
}

/* The state of an op that waits in the object's queue. Its class uses pro__wait_prepare,
 * pro__shared_wait_cancel and pro__wait_dispose. */
typedef struct shared_wait {
    wait_entry entry;
    wakeup wakeup;
    pro_result result;
} shared_wait;

/* These three need the lock. They match pro__wait_enqueue, pro__wait_finish, and
 * pro__waitable_destroy without its release. */
bool pro__shared_wait_enqueue(pro_op *op, wakeups *woken);
void pro__shared_wait_finish(pro_op *op, pro_result result, wakeups *woken);
void pro__shared_close(waitable *object, wakeups *woken);

static inline void shared_wait_finish(const waitable *object, pro_op *op, pro_result result,
                                      wakeups *woken) {
    if (object->shared)
        pro__shared_wait_finish(op, result, woken);
    else
        pro__wait_finish(op, result);
}

void pro__shared_wait_cancel(pro_op *op);

#endif
