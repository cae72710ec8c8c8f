/* A set of threads that run jobs for one loop. Threads start when needed and stay. */
#ifndef PROACTOR_CORE_WORKERS_H
#define PROACTOR_CORE_WORKERS_H

#include "base/list.h"
#include "os/system.h"

#include <proactor/inbox.h>
#include <proactor/work.h>

#include <stdatomic.h>

struct pro_job {
    void (*run)(pro_job *job); /* on a worker */
    pro_task done;             /* afterwards, on the loop */
    list_link link;
};

typedef struct worker_set {
    pro_loop *loop;
    const char *name;
    uint32_t thread_limit;
    uint32_t thread_count;
    struct worker *threads;
    atomic_size_t idle;

    os_mutex mutex; /* guards the rest */
    os_condition has_work;
    list queue;
    size_t queued;
    bool stopping;
} worker_set;

void pro__workers_init(worker_set *workers, pro_loop *loop, const char *name, uint32_t limit);

/* Joins the threads. No job may be left. */
void pro__workers_destroy(worker_set *workers);

/* Gives a negated errno only if there is no thread and none can be started. */
int pro__workers_submit(worker_set *workers, pro_job *job);

/* True if the job had not begun. Neither of its functions will then be called. */
bool pro__workers_withdraw(worker_set *workers, pro_job *job);

size_t pro__workers_queued(worker_set *workers);

#endif
