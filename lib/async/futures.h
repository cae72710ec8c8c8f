/* What the files that implement futures share. */
#ifndef PROACTOR_ASYNC_FUTURES_H
#define PROACTOR_ASYNC_FUTURES_H

#include <proactor/context.h>
#include <proactor/extend.h>
#include <proactor/future.h>

#include "async/result.h"
#include "base/list.h"
#include "core/loop.h"

/* Something that is told once when a future has settled. */
typedef struct future_waiter future_waiter;
struct future_waiter {
    list_link link;
    void (*notify)(future_waiter *waiter, pro_future *settled);
};

/* A listener or a pro_finally action. */
typedef struct future_listener {
    future_waiter waiter;
    pro_listener_fn *listener;
    pro_finally_fn *action;
    void *arg;
    pro_context *context;
} future_listener;

/* What a future is waiting for. */
typedef enum future_stage {
    FUTURE_SETTLED,
    FUTURE_OP,
    FUTURE_THEN, /* these five wait for an upstream future */
    FUTURE_MAP,
    FUTURE_RECOVER,
    FUTURE_FINALLY,
    FUTURE_FORWARD, /* its step has returned the upstream, whose result it will pass on */
    FUTURE_STEPPING /* its step is running */
} future_stage;

typedef enum future_cancellation {
    CANCEL_NONE,
    CANCEL_SOURCE, /* steps still run if the source succeeds despite the cancel */
    CANCEL_STEPS   /* a cancelled step returned this chain, so it must not return another */
} future_cancellation;

/* A pending future holds a reference to itself, which passes to its dispatch when it settles.
 *
 * A future in the middle of a loop of steps uses only the fields from `loop` on. They come last, to
 * share cache lines with the op or link that follows. */
struct pro_future {
    future_listener spare; /* so that the first listener needs no memory */
    pro_task dispatch;
    pro_result result;

    pro_loop *loop; /* NULL in the constant futures, which are never written to */
    size_t references;
    list waiters;
    int cancel_reason;
    uint16_t size;        /* 0 if it was not allocated */
    uint8_t stage;        /* a future_stage */
    uint8_t cancellation; /* a future_cancellation */
    struct future_flags {
        bool dispatching;
        bool seen;
        bool out_of_memory; /* its chain could not grow, so it will fail with PRO_ENOMEM */
        bool must_report;
        bool spare_in_use;
        bool indexed; /* a link whose `index` is valid */
    } flags;
};

typedef struct op_future {
    pro_future future;
    pro_op op;
} op_future;

/* A link of a chain: the future that pro_then and its like return. */
typedef struct link_future {
    pro_future future;
    future_waiter waiter;
    pro_future *upstream;
    void (*step)(void);
    void *arg;
    pro_context *context;
    struct {
        struct link_future *parent;
        struct link_future *children[2];
    } index; /* chain_index.c */
} link_future;

static inline link_future *as_link(pro_future *future) {
    return CONTAINER_OF(future, link_future, future);
}

static inline bool future_has_upstream(const pro_future *future) {
    return future->stage >= FUTURE_THEN && future->stage <= FUTURE_FORWARD;
}

/* A pending future has one reference to itself, and one from the link that waits for it. */
#define SOLE_DEPENDANT_REFERENCES 2

_Static_assert(sizeof(op_future) <= MEMORY_STEPPED_MAX, "every future is small");

static inline pro_future *future_init(pro_future *future, pro_loop *loop, size_t size,
                                      future_stage stage) {
    future->loop = loop;
    future->references = 2;
    future->waiters = (list){0};
    future->cancel_reason = 0;
    future->size = (uint16_t)size;
    future->stage = (uint8_t)stage;
    future->cancellation = CANCEL_NONE;
    future->flags = (struct future_flags){0};
    return future;
}

/* A pending future at the start of `size` bytes, with a reference for the caller; or NULL. */
static inline pro_future *future_create(pro_loop *loop, size_t size, future_stage stage) {
    pro_future *future = memory_take_small(&loop->memory, size);
    if (!future)
        return NULL;
    loop->references++;
    return future_init(future, loop, size, stage);
}

/* Frees a future that has no result. Another future must still hold a reference to the loop. */
static inline void future_free(pro_future *future, size_t size) {
    future->loop->references--;
    memory_give_small(&future->loop->memory, future, size);
}

/* A future that has failed with PRO_ENOMEM. It needs no allocation. */
pro_future *pro__future_without_memory(pro_loop *loop);

/* Whether the future can still call waiters. */
static inline bool future_is_live(const pro_future *future) {
    return future->stage != FUTURE_SETTLED ||
           (future->loop && future->loop->state != PRO_LOOP_CLOSED);
}

/* These tell the waiters from a later task, so that a chain never recurses. */
void pro__future_settle(pro_future *future, pro_result result);
void pro__future_dispatch_later(pro_future *future);

static inline void future_add_waiter(pro_future *future, future_waiter *waiter) {
    list_append(&future->waiters, &waiter->link);
    if (future->stage == FUTURE_SETTLED)
        pro__future_dispatch_later(future);
}

/* Fills in the future's spare listener, or a new one. */
int pro__future_add_listener(pro_future *future, pro_listener_fn *listener, pro_finally_fn *action,
                             void *arg);

/* The result, without the value if that has an owner. */
pro_result pro__future_share(pro_future *future);

void pro__future_cancel(pro_future *future, int reason, future_cancellation depth);

/* Takes a forwarding future out of its chain, if only the next link knows it. */
void pro__future_bypass(pro_future *future);

/* The `notify` of every link. */
void pro__link_notify(future_waiter *waiter, pro_future *upstream);

/* Runs the step of a link that has let go of its upstream, and takes over `result`. */
void pro__link_run(link_future *link, pro_result *result);

/* The next link, if nothing else knows this pending future, so that it need never hold a result. */
static inline link_future *sole_dependant(const pro_future *future) {
    list_link *first = future->waiters.first;
    if (future->references != SOLE_DEPENDANT_REFERENCES || !first || first->next ||
        future->flags.out_of_memory)
        return NULL;
    future_waiter *waiter = CONTAINER_OF(first, future_waiter, link);
    return waiter->notify == pro__link_notify ? CONTAINER_OF(waiter, link_future, waiter) : NULL;
}

/* chain_index.c. The first future of the chain that leads to `link`, which has an upstream. */
pro_future *pro__chain_source(link_future *link);

/* An indexed link must be removed before it loses its upstream or is freed. */
void pro__chain_index_remove(link_future *link);

#endif
