/* The inside of a loop. */
#ifndef PROACTOR_CORE_LOOP_H
#define PROACTOR_CORE_LOOP_H

#include "backend/backend.h"
#include "base/memory.h"
#include "base/wheel.h"
#include "buffers/buffer_pool.h"
#include "os/inspect.h"
#include "threads/workers.h"

#include <proactor/context.h>
#include <proactor/extend.h>

typedef struct task_queue {
    pro_task *first;
    pro_task *last;
    size_t count;
} task_queue;

/* Why a receive may not have a buffer. Each reason but the last has a line of those that wait. */
typedef enum buffer_wait {
    WAIT_NONE,
    WAIT_FOR_POOL,      /* there is no room for one */
    WAIT_WHILE_HOLDING, /* its handle holds some, and what is left is kept for others */
    WAIT_WHILE_SENDING, /* some of its handle's are in sends, and the pool is filling */
    WAIT_FOR_SHARE,     /* its handle holds its whole share */
    WAIT_LINES = WAIT_FOR_SHARE - 1
} buffer_wait;

typedef struct buffer_lending {
    size_t share; /* of one handle: in buffers if `counts_buffers`, and otherwise in 4 KiB */
    bool counts_buffers;
    size_t waiting_count;
    list waiting[WAIT_LINES];
    wheel_timer trim;
} buffer_lending;

struct pro_loop {
    task_queue ready; /* completions and deferred tasks, in the order in which they will run */
    backend *backend;
    pro_context *context;
    void *spare_future; /* one whose op has just been delivered, for the next pro_async */
    os_fork_guard fork_guard;
    pro_loop_state state;
    bool running;
    bool stop_wanted;
    bool monitored;        /* `watch` has something to do */
    bool host_asleep;      /* embedded, between runs, and nothing has asked for the next one yet */
    bool has_traffic;      /* the last wait was ended by I/O or mail, so the next may spin */
    bool turns_are_timed;  /* the program has left `turn_budget` to us */
    bool clock_is_precise; /* the coarse one is cheaper, and will do without timers or a backlog */
    pro_time clock;        /* read once a turn: the ages of ops count from it */

    size_t ops_in_flight;
    size_t foreground_ops;
    size_t ready_deliveries; /* the tasks in `ready` that belong to ops */
    uint64_t ops_submitted;
    uint64_t turns;
    uint64_t tasks_run;
    uint64_t largest_batch;
    uint64_t turns_cut_short;
    size_t references; /* what needs this struct: the program, handles, lent buffers */
    size_t handles_open;

    list ops;      /* launched ops that are in no handle's queue */
    list held;     /* ops that wait for pro_launch */
    list handles;  /* open ones */
    list draining; /* closed ones that still have ops */

    uint64_t owner;         /* the thread that first ran it, or 0 */
    backend *outer_backend; /* what was current when this run began */
    pro_inbox *inbox;
    struct extension_entry *extensions;
    void (*on_deadline_moved)(pro_op *moved); /* set by whoever sets an op's `reports_deadline` */
    buffer_pool pool;
    buffer_lending lending;
    memory_cache memory;
    worker_set file_workers;
    worker_set work_workers;

    pro_loop_options options; /* with the defaults filled in */
    struct monitor *monitor;  /* NULL until something is measured, traced or hooked */
    backend_methods unhooked; /* the backend's own, where embed.c has put its in their place */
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

/* embed.c */
void pro__embed_open(pro_loop *loop);
void pro__embed_wake_host(pro_loop *loop);
bool pro__embed_has_unsent(const pro_loop *loop);
/* Ends a run: from now on the descriptor is readable whenever the loop needs another. */
int pro__embed_hand_back(pro_loop *loop);

/* Call it after anything that may give a loop work, or an earlier timer, from outside a run. */
static inline void loop_wake_host(pro_loop *loop) {
    if (loop->host_asleep)
        pro__embed_wake_host(loop);
}

/* The host never sleeps over a queue that is not empty. */
static inline void loop_make_ready(pro_loop *loop, pro_task *task) {
    bool first = !loop->ready.count;
    task_queue_push(&loop->ready, task);
    if (first)
        loop_wake_host(loop);
}

/* In a child, the ring, the epoll set and the sockets are all still the parent's too. */
static inline bool loop_has_forked(const pro_loop *loop) {
    return os_has_forked(&loop->fork_guard);
}

/* No later than now, and cheap. */
static inline pro_time loop_clock(const pro_loop *loop) {
    return loop->running ? loop->clock : backend_coarse_now();
}

/* Ends the context of a handler, task or post that has returned. */
static inline void loop_clear_context(pro_loop *loop) {
    if (loop->context)
        pro_context_release(pro_context_swap(loop, NULL));
}

/* The benchmark compiles the hot paths once more without this test, to measure what it costs. */
#ifndef PROACTOR_MONITORABLE
#define PROACTOR_MONITORABLE true
#endif

static inline bool loop_is_monitored(const pro_loop *loop) {
    return PROACTOR_MONITORABLE && loop->monitored;
}

/* watch.c. Both end the context too. */
void pro__monitor_run_task(pro_loop *loop);
void pro__monitor_run_post(pro_loop *loop, pro_post_fn *function, void *arg);

static inline void loop_run_post(pro_loop *loop, pro_post_fn *function, void *arg) {
    if (loop_is_monitored(loop)) {
        pro__monitor_run_post(loop, function, arg);
        return;
    }
    function(loop, arg);
    loop_clear_context(loop);
}

/* dispatch.c. Makes the calling thread the loop's, or says why it may not run it now. */
int pro__loop_bind_thread(pro_loop *loop);

/* options.c. Fills in the defaults, or explains in `why` what is wrong. */
int pro__options_resolve(pro_loop_options *options, pro_reason *why);

/* loop.c. Frees all but the struct, once everything has ended. */
void pro__loop_tear_down(pro_loop *loop);

/* extension.c */
void pro__extensions_closing(pro_loop *loop);
void pro__extensions_destroy(pro_loop *loop);

#endif
