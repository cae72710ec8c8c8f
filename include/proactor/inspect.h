/* Inspecting a loop: its backend, settings, counters, stalls and pending ops. */
#ifndef PROACTOR_INSPECT_H
#define PROACTOR_INSPECT_H

#include <proactor/loop.h>
#include <proactor/request.h>

PRO_BEGIN_DECLS

/* The strings live as long as the loop. */
typedef struct pro_loop_info {
    const char *backend;         /* "uring", "epoll", "kqueue" or "poll" */
    const char *chosen_by;       /* "options", "PROACTOR_BACKEND" or "default" */
    const char *fallback_cause;  /* why a better backend did not start; NULL if none failed */
    const char *fallback_advice; /* what to change so that it does; NULL likewise */
    size_t buffer_size;
    size_t buffer_pool_bytes;
    uint32_t features; /* the pro_feature bits in use; some are probed when the loop first runs */
    uint32_t buffers_per_handle;
    uint32_t ring_entries; /* 0 on a reactor */
    uint32_t completion_entries;
    uint32_t turn_budget;
    uint32_t inbox_limit;
    uint32_t file_threads;
    uint32_t work_threads;
    uint32_t io_share;
    bool embedded;
    pro_time spin; /* 0 if the loop never spins */
    uint64_t reserved[10];
} pro_loop_info;

/* The loop's backend and settings, with every default filled in. */
PRO_API pro_loop_info pro_loop_describe(const pro_loop *loop);

typedef struct pro_loop_stats {
    uint64_t turns;         /* so far; each asks the kernel once for completions or events */
    uint64_t ops_submitted; /* so far */
    uint64_t ops_in_flight; /* the library's own included */
    uint64_t handles_open;
    uint64_t buffers_allocated; /* lent, or kept for reuse */
    uint64_t buffers_lent;      /* held by the program, or received and not yet delivered */
    uint64_t receivers_starved; /* receives that wait for the pool to have a buffer */
    uint64_t inbox_depth;       /* posts that wait */
    uint64_t jobs_queued;       /* file calls and pro_work jobs that wait for a thread */
    uint64_t worker_threads;
    uint64_t timers_armed;
    uint64_t ready_depth; /* handlers and tasks that wait for their turn */

    /* The rest are totals or maxima so far. */
    uint64_t tasks_run;       /* handlers and tasks, but not posts */
    uint64_t largest_batch;   /* the most of those in one turn */
    uint64_t turns_cut_short; /* turns that left handlers or tasks for the next turn */
    /* System calls that the loop's thread made to wait, submit, watch descriptors and transfer
     * data. Calls that set up or close a descriptor, and those of workers, are not counted. */
    uint64_t system_calls;
    uint64_t submissions;        /* entries given to io_uring; 0 on a reactor */
    uint64_t submission_batches; /* the system calls that carried them */
    uint64_t largest_submission;
    uint64_t stalls; /* reports to the stall hook */

    /* These advance only while pro_loop_measure is on. */
    pro_time time_in_kernel;   /* polling for completions or events, sleep included */
    pro_time time_in_handlers; /* tasks, posts and fibers included */
    /* The number of samples. Each times how long the last entry of the ready queue waits to run. */
    uint64_t ready_waits;
    pro_time ready_wait_total;
    pro_time ready_wait_longest;

    /* The bytes that count against `buffer_pool_bytes` now: lent, and kept for reuse. */
    uint64_t buffer_bytes_lent;
    uint64_t buffer_bytes_idle;
    uint64_t reserved[5];
} pro_loop_stats;

/* A snapshot of the loop's counters. */
PRO_API pro_loop_stats pro_loop_get_stats(const pro_loop *loop);

/* ---- Times, and counts by kind ---- */

/* Buffer sizes for the name of a request kind or fiber, and of a function. Longer names are
 * truncated. */
#define PRO_NAME_SIZE 32
#define PRO_FUNCTION_NAME_SIZE 64

/* Turns on or off the counters that cost clock readings for every op. They keep their values while
 * off. Inside a handler, it takes full effect with the next turn. Gives PRO_EINVAL, PRO_ECLOSED or
 * PRO_ENOMEM. */
PRO_API int pro_loop_measure(pro_loop *loop, bool on);

/* The most kinds that are counted separately. Beyond that, the last entry, "other", counts the
 * rest. */
#define PRO_KINDS_MAX 128

typedef struct pro_kind_stats {
    char name[PRO_NAME_SIZE]; /* of the request's class, such as "recv" */
    uint64_t in_flight;       /* now. The rest advance only while pro_loop_measure is on. */
    uint64_t submitted;
    uint64_t completed;
    uint64_t failed;         /* completed with an error other than PRO_EOF; cancels included */
    pro_time time_in_flight; /* of the completed ones, from submission to handler */
    pro_time longest_in_flight;
    pro_time time_in_handlers;
    uint64_t reserved[5];
} pro_kind_stats;

/* Stores the counters of at most `capacity` kinds of request, and returns how many it stored. It
 * visits every op in flight. */
PRO_API size_t pro_loop_get_kind_stats(const pro_loop *loop, pro_kind_stats *kinds,
                                       size_t capacity);

/* ---- Stalls ---- */

/* A generic function type. Cast any function to it. */
typedef void pro_code(void);

/* A stall report. The strings are valid until the hook returns. Later versions may add fields. */
typedef struct pro_stall {
    pro_time duration;
    const char *kind;  /* the kind of request that completed, or "task" or "post" */
    const char *fiber; /* the fiber's name; NULL if it was not a fiber */
    pro_code *function;
    const char *function_name; /* as pro_function_name gives it */
    void *arg;                 /* the function's argument; may have been freed */
    const char *text;          /* the report as one line for a log, with names escaped */
} pro_stall;

typedef void pro_stall_fn(pro_loop *loop, const pro_stall *stall, void *arg);

/* Calls `hook` after a handler, task, post or fiber has blocked the loop for `threshold` or longer.
 * The hook may do what a handler may. NULL removes it. Inside a handler, it takes effect with the
 * next turn. Gives PRO_EINVAL, PRO_ECLOSED or PRO_ENOMEM. */
PRO_API int pro_loop_on_stall(pro_loop *loop, pro_time threshold, pro_stall_fn *hook, void *arg);

/* For a wrapper whose handler is about to call application code. Until that handler returns or
 * calls this again, stall reports and traces name `function` and `fiber` instead of the handler.
 * `fiber` may be NULL. */
PRO_API void pro_loop_attribute(pro_loop *loop, pro_code *function, void *arg, const char *fiber);

/* Stores and returns the name of `function`, static or not. From a stripped program it is
 * "FILE+0xOFFSET", which addr2line takes. It reads the program's file, so it is slow. Any thread.
 */
PRO_API char *pro_function_name(pro_code *function, char name[PRO_FUNCTION_NAME_SIZE]);

/* ---- What is pending ---- */

typedef struct pro_op_info {
    const char *kind;
    /* "held" (pro_hold), "queued" (behind another on its handle), "waiting", "in kernel" (or
     * waiting for readiness), "in I/O queue", "on worker", "no buffer", "paused", or "finished"
     * (its handler is next). */
    const char *state;
    /* Since its submission or launch. It may be too high by a tick of the system's coarse clock, a
     * few milliseconds, and by the length of the turn that submitted it. */
    pro_time age;
    pro_time deadline; /* or PRO_FOREVER */
    uint64_t bytes;    /* so far */
    pro_handle *handle;
    pro_handler *handler;
    void *arg;
    int cancelled; /* the reason, or 0 */
    bool background;
    uint64_t reserved[7];
} pro_op_info;

/* All zeros unless `op` is in flight. */
PRO_API pro_op_info pro_op_describe(const pro_op *op);

/* The op is borrowed. A visitor must not submit, cancel, close or release anything. */
typedef void pro_op_visitor(pro_op *op, void *arg);

/* Visits every op in flight, the library's own included. */
PRO_API void pro_loop_each_op(const pro_loop *loop, pro_op_visitor *visit, void *arg);

/* The strings are valid until the visitor returns. Later versions may add fields. */
typedef struct pro_fiber_info {
    const char *name;
    const char *state;  /* "starting", "running", "waiting", "draining" (for children) or "ended" */
    const char *parent; /* its name, or NULL */
    pro_code *function;
    pro_time age;
    const pro_op *awaited; /* while it is "waiting"; otherwise NULL */
    int cancelled;         /* the reason, or 0 */
} pro_fiber_info;

typedef void pro_fiber_visitor(const pro_fiber_info *fiber, void *arg);

/* Visits every fiber whose end has not been delivered, under the rules of pro_loop_each_op. */
PRO_API void pro_loop_each_fiber(const pro_loop *loop, pro_fiber_visitor *visit, void *arg);

/* Receives the next piece of output. Returns 0, or an error that stops the output. */
typedef int pro_text_fn(const char *text, size_t size, void *arg);

/* A pro_text_fn whose `arg` is a FILE *. */
PRO_API int pro_text_to_file(const char *text, size_t size, void *file);

/* Writes a line for every op and fiber, with its age. It allocates nothing from the loop. Like a
 * visitor, `sink` must not submit, cancel, close or release anything. Gives PRO_EINVAL, PRO_ECLOSED
 * or the first error of `sink`. */
PRO_API int pro_loop_dump(const pro_loop *loop, pro_text_fn *sink, void *arg);

/* ---- The build ---- */

/* The static name of one pro_feature bit, such as "defer_taskrun", or NULL. Any thread. */
PRO_API const char *pro_feature_name(uint32_t feature);

/* The static name of the nth backend in this build, best first; NULL past the last. Any thread. */
PRO_API const char *pro_backend_name(size_t index);

#define PRO_VERSION_MAJOR 1 /* of these headers */
#define PRO_VERSION_MINOR 1
#define PRO_VERSION_PATCH 0

/* The version of the library that is running, such as "1.1.0". Any thread. */
PRO_API const char *pro_version(void);

PRO_END_DECLS

#endif
