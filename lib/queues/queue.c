/* Creating, choosing and counting queues. */
#include "core/context.h"
#include "queues/queues.h"
#include "threads/loop_threads.h"

#include <stdio.h>
#include <string.h>

enum {
    DEFAULT_SHARES = 100,
    SHARES_MAX = 1000000
};

static void apply(io_queue *queue, const pro_queue_options *options) {
    if (options->name && *options->name)
        snprintf(queue->stats.name, sizeof queue->stats.name, "%s", options->name);
    if (options->bytes_per_second != queue->bytes_per_second)
        queue->next_start = 0;
    queue->shares = options->shares ? options->shares : DEFAULT_SHARES;
    queue->in_flight_limit = options->in_flight_limit;
    queue->bytes_per_second = options->bytes_per_second;
}

static int add_queue(loop_queues *self, const pro_queue_options *options) {
    if (self->count == PRO_QUEUES_MAX)
        return PRO_EFULL;
    io_queue *queue = pro_loop_allocate(self->loop, sizeof *queue);
    if (!queue)
        return PRO_ENOMEM;
    *queue = (io_queue){.number = self->count};
    snprintf(queue->stats.name, sizeof queue->stats.name, "queue %u", (unsigned)queue->number);
    apply(queue, options);
    self->loop->last_queue = self->count;
    self->queues[self->count++] = queue;
    return 0;
}

/* Checks the arguments, and gives the loop its default queue. */
static int prepare_loop(pro_loop *loop, const pro_queue_options *options) {
    if (!loop || options->shares > SHARES_MAX)
        return PRO_EINVAL;
    if (loop->state != PRO_LOOP_OPEN)
        return PRO_ECLOSED;
    if (loop->queues)
        return 0;
    loop_queues *self = pro_loop_allocate(loop, sizeof *self);
    if (!self)
        return PRO_ENOMEM;
    memset(self, 0, sizeof *self);
    self->loop = loop;
    pro__scheduler_init(self);
    int error = add_queue(self, &(pro_queue_options){.name = "default"});
    if (error)
        pro_loop_free(loop, self, sizeof *self);
    else
        loop->queues = self;
    return error;
}

int pro_queue_create(pro_loop *loop, const pro_queue_options *options, pro_queue *queue) {
    pro_queue_options chosen = options ? *options : (pro_queue_options){0};
    int error = queue ? prepare_loop(loop, &chosen) : PRO_EINVAL;
    if (!error)
        error = add_queue(loop->queues, &chosen);
    if (queue)
        *queue = error ? PRO_QUEUE_DEFAULT : loop->last_queue;
    return error;
}

int pro_queue_configure(pro_loop *loop, pro_queue queue, const pro_queue_options *options) {
    pro_queue_options chosen = options ? *options : (pro_queue_options){0};
    int error = loop && queue <= loop->last_queue ? prepare_loop(loop, &chosen) : PRO_EINVAL;
    if (error)
        return error;
    apply(loop->queues->queues[queue], &chosen);
    pro__scheduler_wake(loop->queues);
    return 0;
}

pro_request pro_in_queue(pro_request request, pro_queue queue) {
    request.reserved = (queue < PRO_QUEUES_MAX ? queue : PRO_QUEUES_MAX) + 1;
    return request;
}

int pro_queue_enter(pro_loop *loop, pro_queue queue) {
    if (!loop || queue > loop->last_queue)
        return PRO_EINVAL;
    pro_context *entered = pro__context_with_queue(loop, loop->context, queue + 1);
    if (!entered)
        return PRO_ENOMEM;
    pro_context_release(pro_context_swap(loop, entered));
    return 0;
}

pro_queue_stats pro_queue_get_stats(const pro_loop *loop, pro_queue queue) {
    bool exists = loop && loop->queues && queue <= loop->last_queue;
    return exists ? loop->queues->queues[queue]->stats : (pro_queue_stats){0};
}

pro_time pro__queue_begin_wait(loop_queues *self, io_queue *queue) {
    self->waiting++;
    if (++queue->stats.waiting > queue->stats.waiting_peak)
        queue->stats.waiting_peak = queue->stats.waiting;
    return backend_now();
}

void pro__queue_end_wait(loop_queues *self, io_queue *queue, pro_time since, bool starts) {
    self->waiting--;
    queue->stats.waiting--;
    if (!starts) {
        queue->stats.cancelled++;
        return;
    }
    pro_time waited = backend_now() - since;
    queue->stats.waited++;
    queue->stats.wait_total += waited;
    if (waited > queue->stats.wait_longest)
        queue->stats.wait_longest = waited;
}

void pro__queues_add_counts(const loop_queues *self, pro_pool_stats *counts) {
    for (size_t i = 0; self && i < self->count; i++)
        if (self->queues[i]->copiers)
            pro__workers_add_counts(self->queues[i]->copiers, counts);
}

void pro__queues_destroy(pro_loop *loop) {
    loop_queues *self = loop->queues;
    if (!self)
        return;
    pro__scheduler_destroy(self);
    for (size_t i = 0; i < self->count; i++) {
        pro__file_workers_free(loop, self->queues[i]->copiers);
        pro_loop_free(loop, self->queues[i], sizeof(io_queue));
    }
    pro_loop_free(loop, self, sizeof *self);
    loop->queues = NULL;
}
