/* The fiber record, and what the files of this folder share.
 *
 * An op stands for each fiber: the caller's (run.c, generator.c) or one in the record (spawn.c).
 * It brings the fiber its deadline and cancellation, and takes its result. A second op carries
 * whatever the fiber awaits, and its handler switches straight into the fiber. */
#ifndef PROACTOR_ASYNC_FIBER_FIBER_H
#define PROACTOR_ASYNC_FIBER_FIBER_H

#include "async/deadline.h"
#include "async/fiber/joiners.h"
#include "async/fiber/stack_cache.h"
#include "base/list.h"
#include "core/loop.h"
#include "os/fiber/continuation.h"

#include <proactor/context.h>
#include <proactor/extend.h>
#include <proactor/fiber.h>
#include <proactor/inspect.h>

enum {
    FIBER_NAME_SIZE = PRO_NAME_SIZE
};

/* What the fibers of one loop share. */
typedef struct loop_fibers {
    stack_cache stacks;
    unsigned cancel_depth; /* how many cancels are nested on the C stack right now */
} loop_fibers;

/* A spawned fiber or a scope, as a child of the fiber that made it. */
typedef struct fiber_child fiber_child;
struct fiber_child {
    list_link link;
    pro_fiber *parent; /* NULL if there is none */
    void (*cancel)(fiber_child *child, int reason);
    void (*parent_returned)(fiber_child *child, int error);
    deadline_node deadline; /* the spawned fiber's or the scope's */
    bool shielded; /* made inside a shield that has not ended; these are last in the list */
};

typedef enum fiber_state {
    FIBER_STARTING,
    FIBER_ACTIVE,   /* running, or parked in pro_await */
    FIBER_DRAINING, /* its function has returned, and it is parked until its children end */
    FIBER_ENDED
} fiber_state;

/* What only a spawned fiber has. */
typedef struct fiber_spawned {
    fiber_child as_child;
    joiners joiners;
    pro_fiber_error_fn *on_error;
    void *on_error_arg;
    bool background;
    bool joinable; /* it has ended, and `result` is set */
    bool claimed;  /* a join has received the result */
} fiber_spawned;

struct pro_fiber {
    /* What every await touches comes first. */
    continuation continuation;
    pro_loop *loop;
    int cancelled; /* the reason, or 0 */
    unsigned shields;
    pro_fiber *outer; /* the current fiber before it was resumed: one that runs a second loop */
    pro_op wait;

    fiber_state state;
    pro_result result; /* of a spawned fiber that has ended */
    pro_op *op;        /* NULL once it has ended */
    pro_fiber_fn *function;
    pro_code *user_function; /* the program's function, where `function` only wraps that */
    void *arg;
    int success_code; /* the `error` that its op reports if the function succeeds */
    loop_fibers *shared;
    stack *stack;
    size_t references;
    pro_task wake;
    pro_context *wake_context;
    pro_task propagate; /* passes a cancel on, when that would nest too deep */

    pro_fiber *parent;       /* who waits for it to end, as far as is known */
    fiber_child *membership; /* itself or its scope; NULL if the parent awaits it directly */
    list children;
    deadline_node *deadline;
    pro_op *generator; /* its own op or its nearest ancestor's that is one, or NULL */
    struct fiber_local *locals;
    struct fiber_local *newest_local;
    char name[FIBER_NAME_SIZE];

    fiber_spawned spawned;
    pro_op own_op;
};

extern FAST_THREAD_LOCAL pro_fiber *pro__current_fiber;

/* ---- fiber.c ---- */

/* NULL if there is no memory for it. */
loop_fibers *pro__loop_fibers(pro_loop *loop);

void pro__fiber_copy_name(char name[FIBER_NAME_SIZE], const pro_fiber_options *options);

/* Makes a fiber with one reference, which the op that stands for it keeps until it completes. */
int pro__fiber_create(pro_loop *loop, pro_fiber_fn *function, void *arg, size_t stack_size,
                      pro_fiber **created);

/* Queues the first run, and takes over a reference to `context`. The fiber will finish `op`. */
void pro__fiber_start(pro_fiber *fiber, pro_op *op, pro_context *context);

/* Runs the fiber until it parks or ends. The fiber does all that has to follow the switch, so that
 * this can be a tail call: a return after a switch is mispredicted. */
static inline void fiber_resume(pro_fiber *fiber) {
    if (loop_is_monitored(fiber->loop))
        pro_loop_attribute(fiber->loop, fiber->user_function, fiber->arg, fiber->name);
    fiber->outer = pro__current_fiber;
    pro__current_fiber = fiber;
    continuation_enter(&fiber->continuation, 0);
}

static inline void fiber_park(pro_fiber *self) {
    pro__current_fiber = self->outer;
    continuation_leave(&self->continuation, 0);
}

/* Adds a child to the calling fiber, if that is on `loop`. Returns the reason with which the child
 * must be cancelled right away, or 0. */
int pro__fiber_add_child(pro_loop *loop, fiber_child *child);

/* Says that the child has ended. It is idempotent. */
void pro__fiber_remove_child(fiber_child *child);

/* Ends every shield of the calling fiber. */
void pro__fiber_drop_shields(pro_fiber *self);

/* ---- await.c ---- */

/* The handler of every fiber's `wait`, whose `arg` is the fiber. */
pro_handler pro__fiber_on_awaited;

/* ---- cancel.c ---- */

/* For the cancel hook of the op that stands for `fiber`. */
void pro__fiber_interrupt(pro_fiber *fiber);

static inline int fiber_cancellation(const pro_fiber *fiber) {
    return fiber->shields ? 0 : fiber->cancelled;
}

/* pro_launch, after a cancel if there is a `reason`, so that only a shielded request starts. */
static inline void launch_unless_cancelled(pro_op *held, int reason) {
    if (reason)
        pro_cancel_with(held, reason);
    pro_launch(held);
}

/* ---- locals.c ---- */

void pro__fiber_destroy_locals(pro_fiber *self);

/* ---- run.c: the op state and hooks that pro_fiber_run and pro_generate share ---- */

enum {
    RUN_FUNCTION,
    RUN_ARG,
    RUN_OPTIONS,
    RUN_PARENT,
    RUN_MEMBERSHIP
}; /* the request's args */

typedef struct fiber_run {
    deadline_node deadline;
    pro_fiber *fiber; /* a reference, once it has started */
    pro_context *context;
    size_t stack_size;
    char name[FIBER_NAME_SIZE];
} fiber_run;

extern const pro_class pro__fiber_run_class;
extern const pro_class pro__generator_class;

int pro__fiber_run_prepare(pro_op *op);
void pro__fiber_run_start(pro_op *op, pro_fiber_fn *function, void *arg);
void pro__fiber_run_cancel(pro_op *op);
void pro__fiber_run_dispose(pro_op *op);

/* If `request` is a fiber, tells it who will wait for it. */
static inline void fiber_run_adopt(pro_request *request, pro_fiber *parent,
                                   fiber_child *membership) {
    if (request->kind == &pro__fiber_run_class) {
        request->args[RUN_PARENT].pointer = parent;
        request->args[RUN_MEMBERSHIP].pointer = membership;
    }
}

/* ---- spawn.c and scope.c. The target of a scope's join is its fiber_child. ---- */

extern const pro_class pro__fiber_spawned_class;
extern const pro_class pro__fiber_join_class;
extern const pro_class pro__scope_join_class;

#endif
