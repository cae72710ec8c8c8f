/* Fibers: sequential code that can wait for any request.
 *
 * A fiber is a function with its own stack. It runs on its loop's thread until it waits, and is
 * then suspended until that request's final completion, so I/O into buffers on its stack is safe.
 * It starts in the context (context.h) in which it was created, and values that it sets there last
 * across its waits.
 *
 * A fiber ends only after its children: the fibers that it spawned and the scopes that it created.
 * Cancelling a fiber cancels its children too, and every later wait in it fails with the same
 * reason. A fiber that is cancelled before it starts still runs, so that it can clean up.
 */
#ifndef PROACTOR_FIBER_H
#define PROACTOR_FIBER_H

#include <proactor/request.h>

PRO_BEGIN_DECLS

/* Reference-counted. A reference keeps the fiber's stack from being reused, so release it soon. */
typedef struct pro_fiber pro_fiber;

/* A fiber's function. It must return, and not exit by longjmp or an exception. */
typedef pro_result pro_fiber_fn(void *arg);

/* Receives a fiber's name and its error, if no join collected that error. */
typedef void pro_fiber_error_fn(const char *name, int error, void *arg);

/* The largest stack. More gives PRO_EINVAL. */
#define PRO_STACK_MAX ((size_t)1 << 30)

/* Zero means the default in every field. */
typedef struct pro_fiber_options {
    const char *name;  /* copied, and cut to 31 bytes; default: "fiber" */
    size_t stack_size; /* rounded up to a power of two of at least 16 KiB; default: 256 KiB */
    /* Cancels the fiber with PRO_ETIMEDOUT this long after its start. Default: never. */
    pro_time timeout;

    /* The rest is for pro_spawn only. */
    pro_fiber_error_fn *on_error; /* default: the loop's hook for unseen errors */
    void *on_error_arg;
    bool detached; /* it has no parent, even when a fiber spawns it */
    /* It does not keep the loop running, and is cancelled when its parent returns. */
    bool background;
    uint8_t reserved_flags[6];
    uint64_t reserved[6];
} pro_fiber_options;

/* Starts `function` in a new fiber when the loop gets to it. Called in a fiber of the same loop, it
 * makes a child of that fiber. A parent that returns an error cancels its children; one that
 * succeeds waits for them. The parent's local variables are already gone during that wait, so join
 * a child that uses them.
 *
 * `options` may be NULL. `fiber`, unless NULL, gets a reference. If the fiber fails and no join has
 * seen the error when the last reference is released, the error goes to `on_error`, unless it is
 * only the fiber's cancellation. On PRO_EINVAL, PRO_ENOMEM or PRO_ECLOSED nothing runs and `*fiber`
 * is NULL. */
PRO_API int pro_spawn(pro_loop *loop, pro_fiber_fn *function, void *arg,
                      const pro_fiber_options *options, pro_fiber **fiber);

/* A fiber as a request, for a handler, future, combinator or scope. It completes with what
 * `function` returns, and cancelling it cancels the fiber. It allocates a stack only when it
 * starts; if that fails, it completes with PRO_ENOMEM and `function` never runs. `options` may be
 * NULL. */
PRO_API pro_request pro_fiber_run(pro_fiber_fn *function, void *arg,
                                  const pro_fiber_options *options);

/* Suspends the calling fiber until `request` completes, and returns its result. In a cancelled
 * fiber the request is cancelled before it starts. Gives PRO_ENOFIBER outside a fiber and
 * PRO_EINVAL for a repeating request (use a pro_stream); the request is then discarded. */
PRO_API pro_result pro_await(pro_request request);

/* Lets everything else that is ready run first. Returns 0, or what pro_await would fail with. */
PRO_API int pro_yield(void);

/* Completes with the result of a spawned fiber once it and its children have ended. The caller
 * keeps its reference. A handle, buffer or owned pointer goes to the first join; later ones then
 * get PRO_ETAKEN. Cancels and deadlines do not affect a join: cancel the fiber instead. A fiber
 * gets PRO_EDEADLOCK if it joins itself, one of its ancestors, or a fiber that is joining any of
 * those. */
PRO_API pro_request pro_join(pro_fiber *fiber);

/* Cancels the fiber, what it waits for and its children. It is idempotent. NULL is ignored. */
PRO_API void pro_fiber_cancel(pro_fiber *fiber);

/* Adds or drops a reference. Release does not cancel the fiber, ignores NULL, and works after the
 * loop is destroyed. */
PRO_API pro_fiber *pro_fiber_retain(pro_fiber *fiber);
PRO_API void pro_fiber_release(pro_fiber *fiber);

/* The name from its options. It lasts as long as the fiber. */
PRO_API const char *pro_fiber_name(const pro_fiber *fiber);

/* The calling fiber, borrowed, and its loop. NULL outside a fiber. */
PRO_API pro_fiber *pro_fiber_self(void);
PRO_API pro_loop *pro_fiber_loop(void);

/* Why the calling fiber was cancelled, such as PRO_ECANCELED or PRO_ETIMEDOUT. Returns 0 if it was
 * not cancelled, inside a shield, and outside a fiber. */
PRO_API int pro_fiber_cancelled(void);

/* The earliest deadline that will cancel the calling fiber: its own, or that of a fiber, scope,
 * combinator or pro_group_fiber that it runs under. Deadlines above an enclosing future or
 * pro_serve are not included. Returns PRO_FOREVER if there is none, inside a shield, and outside a
 * fiber. */
PRO_API pro_time pro_fiber_deadline(void);

/* A shield defers cancellation. Between these calls, cancelling the fiber affects neither its waits
 * nor the children that it creates there; the cancel takes effect when the outermost shield ends. A
 * request's own timeout, and destroying the loop, still end a wait. Both give PRO_ENOFIBER outside
 * a fiber, and an unmatched end gives PRO_EINVAL. */
PRO_API int pro_shield_begin(void);
PRO_API int pro_shield_end(void);

/* Gives `key`, any unique address, a value in the calling fiber alone; children do not inherit it.
 * `destroy`, unless NULL, gets the value when it is replaced, when the fiber and its children have
 * ended (newest key first), or at once if this gives PRO_ENOMEM or PRO_ENOFIBER. */
PRO_API int pro_fiber_local_set(const void *key, void *value, void (*destroy)(void *));

/* The calling fiber's value for `key`, or NULL. */
PRO_API void *pro_fiber_local_get(const void *key);

PRO_END_DECLS

#endif
