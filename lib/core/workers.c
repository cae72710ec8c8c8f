#include "core/loop.h"

#include <errno.h>

typedef struct worker {
    struct worker *next;
    os_thread thread;
} worker;

void pro__workers_init(worker_set *workers, pro_loop *loop, const char *name, uint32_t limit) {
    *workers = (worker_set){.loop = loop, .name = name, .thread_limit = limit};
    pro__os_mutex_init(&workers->mutex);
    pro__os_condition_init(&workers->has_work);
}

/* A thread counts as idle from before it announces its last job, so that a handler which submits
 * the next one does not start another thread for it. */
static void *work(void *arg) {
    worker_set *workers = arg;
    pro__os_lock(&workers->mutex);
    while (!workers->stopping) {
        list_link *link = list_pop(&workers->queue);
        if (!link) {
            pro__os_condition_wait(&workers->has_work, &workers->mutex);
            continue;
        }
        workers->queued--;
        workers->idle--;
        pro__os_unlock(&workers->mutex);

        pro_job *job = CONTAINER_OF(link, pro_job, link);
        job->run(job);
        workers->idle++;
        pro_post_task(workers->loop->inbox, &job->done);
        pro__os_lock(&workers->mutex);
    }
    pro__os_unlock(&workers->mutex);
    return NULL;
}

static int add_thread(worker_set *workers) {
    worker *added = pro_loop_allocate(workers->loop, sizeof *added);
    if (!added)
        return -ENOMEM;
    int error = pro__os_thread_start(&added->thread, workers->name, work, workers);
    if (error) {
        pro_loop_free(workers->loop, added, sizeof *added);
        return error;
    }
    added->next = workers->threads;
    workers->threads = added;
    workers->thread_count++;
    workers->idle++;
    return 0;
}

int pro__workers_submit(worker_set *workers, pro_job *job) {
    pro__os_lock(&workers->mutex);
    int error = 0;
    if (workers->queued >= workers->idle && workers->thread_count < workers->thread_limit)
        error = add_thread(workers);
    if (workers->thread_count) {
        list_append(&workers->queue, &job->link);
        workers->queued++;
        error = 0;
    }
    pro__os_unlock(&workers->mutex);
    pro__os_condition_signal(&workers->has_work);
    return error;
}

bool pro__workers_withdraw(worker_set *workers, pro_job *job) {
    pro__os_lock(&workers->mutex);
    bool waiting = list_is_linked(&job->link);
    if (waiting) {
        list_remove(&workers->queue, &job->link);
        workers->queued--;
    }
    pro__os_unlock(&workers->mutex);
    return waiting;
}

size_t pro__workers_queued(worker_set *workers) {
    pro__os_lock(&workers->mutex);
    size_t queued = workers->queued;
    pro__os_unlock(&workers->mutex);
    return queued;
}

void pro__workers_destroy(worker_set *workers) {
    pro__os_lock(&workers->mutex);
    workers->stopping = true;
    pro__os_unlock(&workers->mutex);
    pro__os_condition_broadcast(&workers->has_work);
    for (worker *ending; (ending = workers->threads);) {
        workers->threads = ending->next;
        pro__os_thread_join(ending->thread);
        pro_loop_free(workers->loop, ending, sizeof *ending);
    }
    pro__os_condition_destroy(&workers->has_work);
    pro__os_mutex_destroy(&workers->mutex);
}
