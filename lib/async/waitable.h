/* What streams, channels, semaphores, events, readers and writers have in common: each belongs to
 * a loop, has a queue of waiting ops, and lasts until its owner and the last such op are done.
 * One that is shared between loops has a lock instead of a loop: see shared.h. */
#ifndef PROACTOR_ASYNC_WAITABLE_H
#define PROACTOR_ASYNC_WAITABLE_H

#include "base/list.h"
#include "result.h"

/* The first member of such an object. */
typedef struct waitable waitable;
struct waitable {
    pro_loop *loop;         /* NULL if it is shared */
    struct sharing *shared; /* NULL if it is not */
    size_t size;
    size_t references; /* 0 if it is shared */
    list waiters;
    size_t waiter_count;
    void (*cleanup)(waitable *object); /* optional; just before it is freed */
    bool closed;
};

/* The start of the state of an op whose first argument is a waitable. */
typedef struct wait_entry {
    list_link link;
    pro_op *op;
    waitable *object;
} wait_entry;

/* A zeroed struct of `size` bytes with one reference, followed by `count` uninitialised items. NULL
 * if there is no memory. */
void *pro__waitable_create(pro_loop *loop, size_t size, size_t count, size_t item_size);
void pro__waitable_release(waitable *object);
void pro__shared_retain(waitable *object);

static inline void waitable_retain(waitable *object) {
    if (object->shared)
        pro__shared_retain(object);
    else
        object->references++;
}

static inline bool waitable_serves(const waitable *object, const pro_loop *loop) {
    return object->loop == loop || object->shared;
}

/* Sets `closed`, fails the waiting ops with PRO_ECLOSED and drops a reference. NULL is ignored. */
void pro__waitable_destroy(waitable *object);

/* The op that has waited longest, or NULL. */
static inline pro_op *first_waiter(const waitable *object) {
    return object->waiters.first ? CONTAINER_OF(object->waiters.first, wait_entry, link)->op : NULL;
}

/* Takes one waiting op, or all, out of the queue and finishes it. */
void pro__wait_finish(pro_op *op, pro_result result);
void pro__wait_finish_all(waitable *object, pro_result result);

/* Queues the op and returns its object. If that is closed, it fails the op and returns NULL. */
void *pro__wait_enqueue(pro_op *op);

/* Class hooks. */
int pro__wait_prepare(pro_op *op);
void pro__wait_cancel(pro_op *op);
void pro__wait_dispose(pro_op *op);

/* The class of such an op. Its start hook begins with pro__wait_enqueue. */
#define WAIT_CLASS(class_name, class_flags, start_hook, cancel_hook)                               \
    {                                                                                              \
        .name = (class_name), .flags = (class_flags), .state_size = sizeof(wait_entry),            \
        .prepare = pro__wait_prepare, .start = (start_hook), .cancel = (cancel_hook),              \
        .dispose = pro__wait_dispose                                                               \
    }

#endif
