/* The inside of a loop. */
#ifndef PROACTOR_CORE_LOOP_H
#define PROACTOR_CORE_LOOP_H

#include "backend/backend.h"
#include "base/memory.h"
#include "base/wheel.h"
#include "os/inspect.h"

#include <proactor/buffer.h>
#include <proactor/context.h>
#include <proactor/extend.h>

typedef struct task_queue {
    pro_task *first;
    pro_task *last;
    size_t count;
} task_queue;

struct op;

/* What the core needs from the layers above it. setup/ fills it in. */
typedef struct loop_hooks {
    /* Has a worker make the op's call, and gives CALL_PENDING or a negated errno. */
    int64_t (*offload)(struct op *self);
    /* Tracks a file call that the backend has just taken, in case it gets stuck. Gives
     * CALL_PENDING, or takes it back and gives CALL_OFFLOAD. */
    int64_t (*track_pending)(struct op *self);
    void (*track_slow)(struct op *self); /* one that it took earlier, and that stays there */
    /* Starts a file call when its I/O queue allows. Gives what a backend's `start` does. */
    int64_t (*enqueue)(struct op *self);
    /* Hears that a queue keeps the op's call, or its next step, from starting, or no longer does.
     */
    void (*set_held_back)(struct op *self, bool held_back);
    void (*release_buffer)(pro_buffer *buffer);
    bool (*can_resume_receives)(const pro_loop *loop); /* of those that wait for a buffer */
    void (*resume_receives)(pro_loop *loop);
    /* Adds the writes queued behind an op to its call, and shares the outcome out among them. */
    void (*gather)(struct op *first);
    bool (*gather_step)(struct op *first, int64_t outcome, bool interrupted);
    void (*stop)(pro_loop *loop); /* after the last op has ended */
    void (*free)(pro_loop *loop); /* after the last reference has gone */
} loop_hooks;

/* What inspect/ does in the core's place while a loop is measured, traced or has a stall hook. */
typedef struct monitor_hooks {
    int (*wait)(pro_loop *loop, pro_time timeout);
    pro_time (*launch)(const struct op *self); /* gives the time */
    void (*run_task)(pro_loop *loop);          /* these two end the context too */
    void (*run_post)(pro_loop *loop, pro_post_fn *function, void *arg);
} monitor_hooks;

/* How every pool buffer begins. */
typedef struct loop_buffer {
    pro_buffer lent;
    pro_loop *loop;
} loop_buffer;

enum {
    NEW_FILE_CALLS_MAX = 256
};

/* The file calls that the backend has taken since its last wait. Most end in the next, and so need
 * no tracker. The array is emptied before any of these ops can be delivered. */
typedef struct new_file_calls {
    uint32_t count;
    uint32_t limit; /* 0 while each call must be tracked from its start */
    struct op *ops[NEW_FILE_CALLS_MAX];
} new_file_calls;

struct pro_loop {
    task_queue ready; /* completions and deferred tasks, in the order in which they will run */
    backend *backend;
    pro_context *context;
    void *spare_future; /* one whose op has just been delivered, for the next pro_async */
    struct loop_buffers *buffers;
    const monitor_hooks *monitoring; /* or NULL */
    os_fork_guard fork_guard;
    pro_loop_state state;
    bool running;
    bool stop_wanted;
    bool host_asleep;      /* embedded, between runs, and nothing has asked for the next one yet */
    bool has_traffic;      /* the last wait was ended by I/O or a message, so the next may spin */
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
    size_t receives_waiting; /* for a buffer */

    list ops;      /* launched ops that are in no handle's queue */
    list held;     /* ops that wait for pro_launch */
    list handles;  /* open ones */
    list draining; /* closed ones that still have ops */

    uint64_t owner;         /* the thread that first ran it, or 0 */
    backend *outer_backend; /* what was current when this run began */
    pro_inbox *inbox;
    struct extension_entry *extensions;
    void (*on_deadline_moved)(pro_op *moved); /* set by whoever sets an op's `reports_deadline` */
    const loop_hooks *hooks;
    struct loop_threads *threads;
    memory_cache memory;
    struct loop_queues *queues; /* NULL until the program names one */
    uint32_t last_queue;        /* the highest number among them */
    pro_context *spare_context; /* memory for the next pro__context_with_queue, or NULL */

    pro_loop_options options;      /* with the defaults filled in */
    struct monitor *monitor;       /* NULL until something is measured, traced or hooked */
    backend_methods plain_methods; /* the backend's own, if embed.c has wrapped them */
    const char *chosen_by;
    backend_failure fallback;
    timer_wheel timers;
    new_file_calls new_file_calls;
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
bool pro__embed_has_unsent(const pro_loop *loop);
/* Ends a run: from now on the descriptor is readable whenever the loop needs another. */
int pro__embed_return_to_host(pro_loop *loop);

void pro__loop_wake_host(pro_loop *loop);

/* Call it after anything that may give a loop work, or an earlier timer, from outside a run. */
static inline void loop_wake_host(pro_loop *loop) {
    if (loop->host_asleep)
        pro__loop_wake_host(loop);
}

/* A host only sleeps while the queue is empty, so only the first task has to wake it. */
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
    return PROACTOR_MONITORABLE && loop->monitoring;
}

static inline void loop_run_post(pro_loop *loop, pro_post_fn *function, void *arg) {
    if (loop_is_monitored(loop)) {
        loop->monitoring->run_post(loop, function, arg);
        return;
    }
    function(loop, arg);
    loop_clear_context(loop);
}

/* 0, or why the calling thread may not run the loop now. */
int pro__loop_check_runnable(const pro_loop *loop);

/* The same, and it makes that thread the loop's. */
int pro__loop_bind_thread(pro_loop *loop);

/* Frees all but the struct, once everything has ended. */
void pro__loop_tear_down(pro_loop *loop);

/* extension.c */
void pro__extensions_closing(pro_loop *loop);
void pro__extensions_destroy(pro_loop *loop);

#endif
