/* The threads of a set, and the queue in front of them. */
#include "threads/workers.h"
#include "core/loop.h"
#include "os/parent.h"

#include <errno.h>

#define SPIN_TIME (50 * PRO_MICROSECOND)

typedef struct worker {
    struct worker *next;
    worker_set *set;
    os_thread thread;
    pro_job *job;
    bool detached;   /* nobody will join it */
    bool has_exited; /* it no longer uses the set or this struct */
    bool is_parent;  /* it then stays until its child processes have ended */
} worker;

void pro__workers_init(worker_set *workers, const pro_pool_options *options) {
    *workers = (worker_set){
        .name = options->name,
        .allocator = pro__allocator_or_default(options->allocator),
        .thread_limit = options->threads,
        .queue_limit = options->queue_limit == PRO_POOL_NO_QUEUE ? 0 : options->queue_limit,
        .when_full = options->when_full};
    pro__os_mutex_init(&workers->mutex);
    pro__os_condition_init(&workers->has_work);
    pro__os_condition_init(&workers->interrupt_returned);
}

/* The queue. These need the lock. */

static list *queue_of(worker_set *workers, const pro_job *job) {
    return &workers->queues[PRO_PRIORITY_HIGH - job->priority];
}

/* The queued jobs that no idle thread is about to take. */
static size_t backlog(const worker_set *workers) {
    return workers->queued > workers->idle ? workers->queued - workers->idle : 0;
}

static void enqueue(worker_set *workers, pro_job *job) {
    list_append(queue_of(workers, job), &job->link);
    workers->queued++;
}

static pro_job *dequeue(worker_set *workers, pro_job *job) {
    list_remove(queue_of(workers, job), &job->link);
    workers->queued--;
    return job;
}

static pro_job *dequeue_most_urgent(worker_set *workers) {
    for (size_t i = 0; i < PRIORITY_COUNT; i++)
        if (!list_is_empty(&workers->queues[i]))
            return dequeue(workers, CONTAINER_OF(workers->queues[i].first, pro_job, link));
    return NULL;
}

/* The oldest job of the lowest priority in the backlog, which must not be empty. */
static pro_job *job_to_drop(const worker_set *workers) {
    list_link *chosen = NULL;
    uint32_t about_to_start = workers->idle;
    for (size_t i = 0; i < PRIORITY_COUNT; i++) {
        list_link *link = workers->queues[i].first;
        for (; link && about_to_start; about_to_start--)
            link = link->next;
        chosen = link ? link : chosen;
    }
    return CONTAINER_OF(chosen, pro_job, link);
}

/* Brings the backlog back within its limit. Returns the job that had to go, if one did. */
static pro_job *enforce_queue_limit(worker_set *workers, pro_job *newest) {
    if (backlog(workers) <= workers->queue_limit || workers->when_full == PRO_POOL_WAIT)
        return NULL;
    bool refuse = workers->when_full == PRO_POOL_REFUSE;
    pro_job *job = dequeue(workers, refuse ? newest : job_to_drop(workers));
    job->refusal = refuse ? PRO_EFULL : PRO_EDROPPED;
    workers->totals.refused += refuse;
    workers->totals.dropped += !refuse;
    return job;
}

/* Interrupts. These need the lock too. */

/* It drops the lock around the program's function. The job cannot end meanwhile. */
static void stop_job(worker_set *workers, pro_job *job) {
    atomic_store(&job->stopping, true);
    pro_interrupt_fn *interrupt = job->interrupt;
    if (!interrupt)
        return;
    job->interrupt = NULL;
    job->interrupting = true;
    pro__os_unlock(&workers->mutex);
    interrupt(job->interrupt_arg);
    pro__os_lock(&workers->mutex);
    job->interrupting = false;
    pro__os_condition_broadcast(&workers->interrupt_returned);
}

static void withdraw_interrupt(worker_set *workers, pro_job *job) {
    job->interrupt = NULL;
    while (job->interrupting)
        pro__os_condition_wait(&workers->interrupt_returned, &workers->mutex);
}

/* The threads */

static void report_done(pro_job *job) {
    if (job->inbox)
        pro_post_task(job->inbox, &job->done);
    else
        job->done.run(&job->done);
}

/* Another thread may have submitted the job since `now` was read. */
static pro_job *begin_next(worker *self, pro_time now) {
    worker_set *workers = self->set;
    pro_job *job = self->job = dequeue_most_urgent(workers);
    if (!job)
        return NULL;
    job->running = true;
    workers->idle--;
    pro_time waited = now > job->submitted_at ? now - job->submitted_at : 0;
    workers->totals.wait_total += waited;
    if (waited > workers->totals.wait_longest)
        workers->totals.wait_longest = waited;
    return job;
}

static void end_current(worker *self, pro_time duration) {
    withdraw_interrupt(self->set, self->job);
    self->job->running = false;
    self->job = NULL;
    self->set->idle++;
    self->set->totals.completed++;
    self->set->totals.run_total += duration;
}

/* Runs jobs until none is queued, taking the lock once for each. A thread is idle before it
 * reports its last job, so a handler that submits the next does not start another thread. */
static void drain_queue(worker *self) {
    os_mutex *mutex = &self->set->mutex;
    pro_time began = backend_now();
    pro_job *job = begin_next(self, began);
    pro__os_unlock(mutex);
    while (job) {
        job->run(job);
        pro_time ended = backend_now();
        pro__os_lock(mutex);
        end_current(self, ended - began);
        pro_job *next = begin_next(self, ended);
        pro__os_unlock(mutex);
        report_done(job);
        job = next;
        began = ended;
    }
    pro__os_lock(mutex);
}

/* Waking a thread takes longer than many jobs do, so one idle thread spins for a moment before it
 * sleeps. Each spin that finds no job doubles the number of spins that are skipped. False means
 * that there is still nothing to do. */
static bool spin_for_job(worker_set *workers) {
    if (workers->spinning || workers->spins_skipped++ < workers->spins_to_skip)
        return false;
    workers->spinning = true;
    atomic_store_explicit(&workers->has_new_job, false, memory_order_relaxed);
    pro__os_unlock(&workers->mutex);
    bool has_new_job = false;
    for (pro_time end = backend_now() + SPIN_TIME; !has_new_job && backend_now() < end; os_pause())
        has_new_job = atomic_load_explicit(&workers->has_new_job, memory_order_relaxed);
    pro__os_lock(&workers->mutex);
    workers->spinning = false;
    workers->spins_skipped = 0;
    workers->spins_to_skip = has_new_job ? 0 : (workers->spins_to_skip * 2 + 1) % 256;
    return workers->queued || workers->closed;
}

static void stop_using(worker_set *workers) {
    pro__os_lock(&workers->mutex);
    bool last = !--workers->remaining_users;
    pro__os_unlock(&workers->mutex);
    if (!last)
        return;
    pro__os_condition_destroy(&workers->has_work);
    pro__os_condition_destroy(&workers->interrupt_returned);
    pro__os_mutex_destroy(&workers->mutex);
    if (workers->on_unused)
        workers->on_unused(workers);
}

static void *work(void *arg) {
    worker *self = arg;
    worker_set *workers = self->set;
    os_parent parent;
    pro__os_parent_begin(&parent);
    pro__os_lock(&workers->mutex);
    while (!workers->closed) {
        if (workers->queued)
            drain_queue(self);
        else if (!spin_for_job(workers))
            pro__os_condition_wait(&workers->has_work, &workers->mutex);
    }
    bool detached = self->detached;
    self->has_exited = true;
    self->is_parent = pro__os_parent_has_children(&parent);
    pro__os_condition_broadcast(&workers->has_work);
    pro__os_unlock(&workers->mutex);
    if (detached) {
        allocator_give(&workers->allocator, self, sizeof *self);
        stop_using(workers);
    }
    pro__os_parent_end(&parent);
    return NULL;
}

static int add_thread(worker_set *workers) {
    worker *added = allocator_take(&workers->allocator, sizeof *added);
    if (!added)
        return -ENOMEM;
    *added = (worker){.next = workers->threads, .set = workers};
    int error = pro__os_thread_start(&added->thread, workers->name, work, added);
    if (error) {
        allocator_give(&workers->allocator, added, sizeof *added);
        return error;
    }
    workers->threads = added;
    workers->thread_count++;
    workers->idle++;
    return 0;
}

/* Jobs */

static int ensure_thread(worker_set *workers) {
    if (workers->queued < workers->idle || workers->thread_count == workers->thread_limit)
        return 0;
    int error = add_thread(workers);
    return workers->thread_count ? 0 : error;
}

int pro__workers_submit(worker_set *workers, pro_job *job) {
    job->submitted_at = backend_now();
    pro_job *refused = NULL;

    pro__os_lock(&workers->mutex);
    workers->totals.submitted++;
    int error = workers->closed ? 0 : ensure_thread(workers);
    if (workers->closed) {
        job->refusal = PRO_ECLOSED;
        refused = job;
    }
    if (error || refused) {
        workers->totals.refused++;
    } else {
        enqueue(workers, job);
        refused = enforce_queue_limit(workers, job);
    }
    if (backlog(workers) > workers->totals.queued_peak)
        workers->totals.queued_peak = backlog(workers);
    bool tell_spinner = workers->spinning && workers->queued == 1;
    bool wake = !tell_spinner && !backlog(workers);
    pro__os_unlock(&workers->mutex);

    if (tell_spinner)
        atomic_store_explicit(&workers->has_new_job, true, memory_order_relaxed);
    if (wake)
        pro__os_condition_signal(&workers->has_work);
    if (refused)
        report_done(refused);
    return error;
}

static bool remove_queued(worker_set *workers, pro_job *job, bool is_cancel) {
    pro__os_lock(&workers->mutex);
    bool waiting = list_is_linked(&job->link);
    if (waiting) {
        dequeue(workers, job);
        workers->totals.cancelled += is_cancel;
        workers->totals.submitted -= !is_cancel;
    }
    pro__os_unlock(&workers->mutex);
    return waiting;
}

bool pro__workers_withdraw(worker_set *workers, pro_job *job) {
    return remove_queued(workers, job, true);
}

bool pro__workers_take_back(worker_set *workers, pro_job *job) {
    return remove_queued(workers, job, false);
}

void pro__workers_stop(worker_set *workers, pro_job *job) {
    pro__os_lock(&workers->mutex);
    stop_job(workers, job);
    pro__os_unlock(&workers->mutex);
}

bool pro__workers_set_interrupt(worker_set *workers, pro_job *job, pro_interrupt_fn *interrupt,
                                void *arg) {
    pro__os_lock(&workers->mutex);
    withdraw_interrupt(workers, job);
    bool goes_on = !atomic_load(&job->stopping);
    if (goes_on) {
        job->interrupt = interrupt;
        job->interrupt_arg = arg;
    }
    pro__os_unlock(&workers->mutex);
    return goes_on;
}

bool pro__workers_abandon(worker_set *workers, pro_job *job) {
    pro__os_lock(&workers->mutex);
    bool running = job->running;
    if (running)
        job->inbox = NULL;
    pro__os_unlock(&workers->mutex);
    return running;
}

pro_pool_stats pro__workers_count(worker_set *workers) {
    pro__os_lock(&workers->mutex);
    pro_pool_stats stats = workers->totals;
    size_t depth = backlog(workers);
    stats.thread_limit = workers->thread_limit;
    stats.threads = workers->thread_count;
    stats.running = workers->thread_count - workers->idle + workers->queued - depth;
    stats.queued = depth < workers->queue_limit ? depth : workers->queue_limit;
    stats.waiting = depth - stats.queued;
    pro__os_unlock(&workers->mutex);
    return stats;
}

void pro__workers_add_counts(worker_set *workers, pro_pool_stats *sum) {
    pro_pool_stats more = pro__workers_count(workers);
    sum->thread_limit += more.thread_limit;
    sum->threads += more.threads;
    sum->running += more.running;
    sum->queued += more.queued;
    sum->waiting += more.waiting;
    sum->submitted += more.submitted;
    sum->completed += more.completed;
    sum->refused += more.refused;
    sum->dropped += more.dropped;
    sum->cancelled += more.cancelled;
    sum->wait_total += more.wait_total;
    sum->run_total += more.run_total;
    if (more.queued_peak > sum->queued_peak)
        sum->queued_peak = more.queued_peak;
    if (more.wait_longest > sum->wait_longest)
        sum->wait_longest = more.wait_longest;
}

/* The end */

void pro__workers_close(worker_set *workers) {
    pro__os_lock(&workers->mutex);
    workers->closed = true;
    for (pro_job *job; (job = dequeue_most_urgent(workers));) {
        workers->totals.cancelled++;
        job->refusal = PRO_ECLOSED;
        report_done(job);
    }
    for (const worker *each = workers->threads; each; each = each->next)
        if (each->job)
            stop_job(workers, each->job);
    pro__os_condition_broadcast(&workers->has_work);
    pro__os_unlock(&workers->mutex);
}

static void join_idle_thread(worker_set *workers, worker *idle) {
    pro__os_lock(&workers->mutex);
    while (!idle->has_exited)
        pro__os_condition_wait(&workers->has_work, &workers->mutex);
    pro__os_unlock(&workers->mutex);
    if (idle->is_parent)
        pro__os_thread_detach(idle->thread);
    else
        pro__os_thread_join(idle->thread);
    allocator_give(&workers->allocator, idle, sizeof *idle);
}

void pro__workers_leave(worker_set *workers, void (*on_unused)(worker_set *workers)) {
    pro__os_lock(&workers->mutex);
    workers->closed = true;
    workers->on_unused = on_unused;
    workers->remaining_users = 1;
    worker *idle = NULL;
    for (worker *each; (each = workers->threads);) {
        workers->threads = each->next;
        if (each->job) {
            each->detached = true;
            workers->remaining_users++;
            pro__os_thread_detach(each->thread);
        } else {
            each->next = idle;
            idle = each;
        }
    }
    pro__os_unlock(&workers->mutex);

    pro__os_condition_broadcast(&workers->has_work);
    for (worker *each; (each = idle);) {
        idle = each->next;
        join_idle_thread(workers, each);
    }
    stop_using(workers);
}

void pro__workers_destroy(worker_set *workers) {
    pro__workers_leave(workers, NULL);
}
