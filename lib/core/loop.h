/* The inside of a loop. */
#ifndef PROACTOR_CORE_LOOP_H
#define PROACTOR_CORE_LOOP_H

#include "backend/backend.h"
#include "base/memory.h"
#include "base/wheel.h"
#include "core/workers.h"

#include <proactor/context.h>
#include <proactor/extend.h>

typedef struct task_queue {
    pro_task *first;
    pro_task *last;
    size_t count;
} task_queue;

struct pro_loop {
    task_queue ready; /* completions and deferred tasks, in the order in which they will run */
    backend *backend;
    pro_context *context;
    os_fork_guard fork_guard;
    pro_loop_state state;
    bool running;
    bool stop_wanted;

    size_t ops_in_flight;
    size_t foreground_ops;
    size_t ready_deliveries; /* the tasks in `ready` that belong to ops */
    uint64_t ops_submitted;
    uint64_t turns;
    size_t keepers; /* what needs this struct: the program, handles, lent buffers */
    size_t handles_open;

    list ops;     /* launched ops that are in no handle's lane */
    list held;    /* ops that wait for pro_launch */
    list handles; /* open ones */
    list starved; /* receives that wait for the pool */
    size_t starved_count;

    uint64_t owner; /* the thread that first ran it, or 0 */
    pro_inbox *inbox;
    struct extension_slot *extensions;
    buffer_pool pool;
    memory_cache memory;
    worker_set file_workers;
    worker_set work_workers;

    pro_loop_options options; /* with the defaults filled in */
    const char *chosen_by;
    backend_failure fallback;
    timer_wheel timers;
};

static inline void task_queue_push(task_queue *queue, pro_task *task) {
    task->next = NULL;
    if (queue->count++)
        queue->last->next = task;
    else
        queue->first = task;
    queue->last = task;
}

static inline pro_task *task_queue_pop(task_queue *queue) {
    pro_task *task = queue->first;
    queue->first = task->next;
    queue->count--;
    return task;
}

/* In a child, the ring, the epoll set and the sockets are all still the parent's too. */
static inline bool loop_has_forked(const pro_loop *loop) {
    return os_has_forked(&loop->fork_guard);
}

/* Ends the context of a handler, task or post that has returned. */
static inline void loop_clear_context(pro_loop *loop) {
    if (loop->context)
        pro_context_release(pro_context_swap(loop, NULL));
}

/* options.c. Fills in the defaults, or explains in `why` what is wrong. */
int pro__options_resolve(pro_loop_options *options, pro_reason *why);

/* loop.c. Frees all but the struct, once everything has ended. */
void pro__loop_tear_down(pro_loop *loop);

/* extension.c */
void pro__extensions_closing(pro_loop *loop);
void pro__extensions_destroy(pro_loop *loop);

#endif
