/* Thread pools. Each has its own threads and queue, so work that is stuck in one cannot stall
 * another.
 *
 * A pool belongs to no loop. Any number of loops may submit to it, and each job completes on the
 * loop that submitted it. Threads start when they are needed and stay until the pool is freed.
 */
#ifndef PROACTOR_POOL_H
#define PROACTOR_POOL_H

#include <proactor/loop.h>
#include <proactor/work.h>

PRO_BEGIN_DECLS

/* Reference-counted. Every job in flight holds a reference. */
typedef struct pro_pool pro_pool;

/* What happens to a job that finds every thread busy and the queue full. */
typedef enum pro_pool_policy {
    PRO_POOL_WAIT,   /* it waits for room, holding only its op; give it a deadline */
    PRO_POOL_REFUSE, /* it completes with PRO_EFULL */
    /* The oldest queued job of the lowest priority completes with PRO_EDROPPED. If every queued job
     * has a higher priority than the new one, the new job is dropped instead. */
    PRO_POOL_DROP_OLDEST
} pro_pool_policy;

/* A free thread takes the oldest job of the highest priority. */
typedef enum pro_priority {
    PRO_PRIORITY_LOW = -1,
    PRO_PRIORITY_NORMAL,
    PRO_PRIORITY_HIGH
} pro_priority;

/* As a `queue_limit`: the queue is always full, so a job needs a free thread. */
#define PRO_POOL_NO_QUEUE UINT32_MAX

/* Zero means the default in every field. */
typedef struct pro_pool_options {
    /* Copied, and cut to 31 bytes. Threads are named with the first 15. Default: "pool". */
    const char *name;
    const pro_allocator *allocator; /* copied; default: malloc and free */
    uint32_t threads;               /* the most threads, up to 4,096; default: the CPU count */
    uint32_t queue_limit;           /* jobs that may wait for a thread; default: 1,024 */
    pro_pool_policy when_full;
    uint32_t reserved_flags;
    uint64_t reserved[8];
} pro_pool_options;

/* Creates a pool with one reference. `options` and `why` may be NULL. On PRO_EINVAL or PRO_ENOMEM,
 * `*pool` is NULL and `why` says more. Any thread. */
PRO_API int pro_pool_create(pro_pool **pool, const pro_pool_options *options, pro_reason *why);

/* Adds or drops a reference. Any thread; both accept NULL. Releasing cancels nothing and never
 * waits for a job: the threads are joined when the last reference goes, and by then they are
 * idle. */
PRO_API pro_pool *pro_pool_retain(pro_pool *pool);
PRO_API void pro_pool_release(pro_pool *pool);

/* Jobs that have not begun, and all later ones, complete with PRO_ECLOSED. Running jobs see
 * pro_job_stopping. It is idempotent, does not wait, and leaves the caller its reference. Any
 * thread. */
PRO_API void pro_pool_close(pro_pool *pool);

/* Like pro_work, on one of the pool's threads. A job that completes with PRO_EFULL, PRO_EDROPPED or
 * PRO_ECLOSED from the pool has not run. In a forked child, the parent's pools give PRO_EFORKED.
 * The caller may drop its reference once the request is submitted. */
PRO_API pro_request pro_pool_run(pro_pool *pool, pro_work_fn *work, void *arg);
PRO_API pro_request pro_pool_run_with_priority(pro_pool *pool, pro_priority priority,
                                               pro_work_fn *work, void *arg);

/* The pool's name, which lives as long as it does. Any thread. */
PRO_API const char *pro_pool_name(const pro_pool *pool);

/* A consistent snapshot of a pool's counters. `submitted` is the sum of `running`, `queued`,
 * `waiting`, `completed`, `refused`, `dropped` and `cancelled`. */
typedef struct pro_pool_stats {
    /* Current values. */
    uint64_t thread_limit;
    uint64_t threads;
    uint64_t running; /* jobs that have a thread */
    uint64_t queued;  /* jobs that wait for one, up to the queue's limit */
    uint64_t waiting; /* jobs beyond that limit, under PRO_POOL_WAIT */

    /* Totals and maxima since the pool was created. */
    uint64_t submitted;
    uint64_t completed;    /* ran, whatever their result */
    uint64_t refused;      /* the queue was full, the pool closed, or no thread could start */
    uint64_t dropped;      /* under PRO_POOL_DROP_OLDEST */
    uint64_t cancelled;    /* ended by a cancel, a deadline or a close before they began */
    uint64_t queued_peak;  /* the highest `queued` + `waiting` */
    pro_time wait_total;   /* from submission to a thread, over the jobs that began */
    pro_time wait_longest; /* the longest of those */
    pro_time run_total;    /* on a thread, over the completed jobs */
    uint64_t reserved[10];
} pro_pool_stats;

/* Reads the pool's counters. Any thread. */
PRO_API pro_pool_stats pro_pool_get_stats(const pro_pool *pool);

/* The thread pools that each loop owns. */
typedef enum pro_loop_pool {
    PRO_LOOP_POOL_FILES, /* file calls that the backend cannot make without blocking */
    PRO_LOOP_POOL_WORK,  /* pro_work */
    PRO_LOOP_POOL_NAMES  /* look-ups (resolve.h); all zero until the first */
} pro_loop_pool;

/* pro_pool_get_stats for one of those, on the loop's thread. */
PRO_API pro_pool_stats pro_loop_get_pool_stats(const pro_loop *loop, pro_loop_pool which);

PRO_END_DECLS

#endif
