/* A set of threads that run jobs and report each to its loop. Threads start when needed. */
#ifndef PROACTOR_THREADS_WORKERS_H
#define PROACTOR_THREADS_WORKERS_H

#include "base/list.h"
#include "os/system.h"

#include <proactor/inbox.h>
#include <proactor/pool.h>

#include <stdatomic.h>

enum {
    WORKERS_MAX = 4096,
    PRIORITY_COUNT = PRO_PRIORITY_HIGH - PRO_PRIORITY_LOW + 1
};

/* The submitter sets the first four fields and zeroes the rest. */
struct pro_job {
    void (*run)(pro_job *job); /* on a worker */
    pro_task done;             /* afterwards, on the loop */
    pro_inbox *inbox;          /* that loop's */
    pro_priority priority;

    int refusal; /* for `done`: the error with which the set ended it unrun, or 0 */
    atomic_bool stopping;
    bool running;
    bool interrupting; /* another thread is inside `interrupt` */
    pro_interrupt_fn *interrupt;
    void *interrupt_arg;
    pro_time submitted_at;
    list_link link;
};

typedef struct worker_set {
    const char *name;
    pro_allocator allocator;
    uint32_t thread_limit;
    size_t queue_limit;
    pro_pool_policy when_full;

    atomic_bool has_new_job; /* tells the spinning thread to look at the queue */

    os_mutex mutex; /* guards the rest */
    os_condition has_work;
    os_condition interrupt_returned;
    struct worker *threads;
    uint32_t thread_count;
    uint32_t idle;               /* threads without a job, each of which will take a queued one */
    list queues[PRIORITY_COUNT]; /* the most urgent first */
    size_t queued;
    bool closed;
    bool spinning; /* an idle thread is awake, and will look at the queue unsignalled */
    uint32_t spins_skipped;
    uint32_t spins_to_skip;
    uint32_t remaining_users; /* after pro__workers_leave: threads that still use the set */
    void (*on_unused)(struct worker_set *workers);
    pro_pool_stats totals;
} worker_set;

/* `options` has its defaults filled in, and its name is borrowed. */
void pro__workers_init(worker_set *workers, const pro_pool_options *options);

/* Joins the threads, except those that have to outlive child processes. No job may be left. */
void pro__workers_destroy(worker_set *workers);

/* The same where abandoned jobs may be left, without waiting for them. `on_unused` is called once
 * the set's memory can go: inside this call, or on the last of their threads. */
void pro__workers_leave(worker_set *workers, void (*on_unused)(worker_set *workers));

/* Gives a negated errno only if there is no thread and none can be started. Otherwise `done` will
 * be called. */
int pro__workers_submit(worker_set *workers, pro_job *job);

/* True if the job had not begun. Neither of its functions will then be called. */
bool pro__workers_withdraw(worker_set *workers, pro_job *job);

/* The same for a job that will be submitted elsewhere. It is counted as if it had never come. */
bool pro__workers_take_back(worker_set *workers, pro_job *job);

/* Asks a job that has begun to stop, and calls its `interrupt`. */
void pro__workers_stop(worker_set *workers, pro_job *job);

/* On the job's thread. Waits for a call of the old function. False if the job is stopping. */
bool pro__workers_set_interrupt(worker_set *workers, pro_job *job, pro_interrupt_fn *interrupt,
                                void *arg);

/* True if the job is running. Its `done` will then be called on the worker, not on the loop. */
bool pro__workers_abandon(worker_set *workers, pro_job *job);

/* Refuses the queued jobs and all later ones, and asks the running ones to stop. */
void pro__workers_close(worker_set *workers);

pro_pool_stats pro__workers_count(worker_set *workers);

/* Adds the set's counters to those of others. */
void pro__workers_add_counts(worker_set *workers, pro_pool_stats *sum);

#endif
