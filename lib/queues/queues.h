/* The inside of a loop's I/O queues.
 *
 * A file call first waits for a place within its queue's limit (ticket.c). If it moves data, it
 * then waits for the queue's rate and for its share of the device (scheduler.c). A copy that takes
 * many steps on one worker does the second part for each step (paced.c). */
#ifndef PROACTOR_QUEUES_QUEUES_H
#define PROACTOR_QUEUES_QUEUES_H

#include "core/call.h"
#include "threads/workers.h"

#include <proactor/queue.h>

typedef struct io_queue {
    pro_queue number;
    uint32_t shares;
    uint32_t in_flight_limit;
    uint64_t bytes_per_second;
    pro_time next_start; /* the rate lets no transfer start before this */
    size_t places_taken;
    size_t transfers_waiting; /* on all devices */
    list tickets;             /* that wait for a place */
    worker_set *copiers;      /* NULL until its first paced call */
    pro_queue_stats stats;
} io_queue;

/* One queue's use of one device. */
typedef struct flow {
    list transfers; /* that wait */
    uint64_t cost_in_flight;
    pro_time active_until;
} flow;

typedef struct device {
    list_link link;
    uint16_t tag;
    flow flows[PRO_QUEUES_MAX];
} device;

typedef struct loop_queues {
    pro_loop *loop;
    io_queue *queues[PRO_QUEUES_MAX];
    uint32_t count;
    size_t waiting; /* in all queues */
    uint64_t transfers_delayed;
    list devices;
    device unknown; /* also stands in for a device that there is no memory for */
    pro_task dispatch;
    bool dispatch_queued;
    wheel_timer rate_timer;
} loop_queues;

/* A read, write or copy that wants the device. The asker sets the first five fields. */
typedef struct transfer transfer;
struct transfer {
    io_queue *queue;
    void (*start)(transfer *self); /* if it had to wait */
    size_t size;                   /* the scheduler may lower it, if `divisible` */
    bool divisible;
    uint8_t passes; /* 2 for a copy, which reads and writes each byte */

    flow *flow;
    uint64_t arrival; /* its number among those that had to wait */
    list_link link;
};

static inline void call_set_held_back(op *self, bool held_back) {
    self->loop->hooks->set_held_back(self, held_back);
}

/* scheduler.c */
void pro__scheduler_init(loop_queues *self);
void pro__scheduler_destroy(loop_queues *self);
/* Has the waiting calls looked at again, from the loop. */
void pro__scheduler_wake(loop_queues *self);
/* True if the transfer may start now. Otherwise it waits, until `start` or a withdrawal. */
bool pro__transfer_ask(loop_queues *self, transfer *asked, uint16_t tag);
void pro__transfer_withdraw(loop_queues *self, transfer *waiting);
void pro__transfer_end(loop_queues *self, transfer *started, int64_t outcome);

/* queue.c: the counters. A wait that began at `since` ends with a start or a cancel. */
pro_time pro__queue_begin_wait(loop_queues *self, io_queue *queue);
void pro__queue_end_wait(loop_queues *self, io_queue *queue, pro_time since, bool starts);

/* queue.c. Adds the queues' own threads to the counters of the file threads. */
void pro__queues_add_counts(const loop_queues *self, pro_pool_stats *counts);
/* After the loop's last op has ended. */
void pro__queues_destroy(pro_loop *loop);

/* ticket.c. The `enqueue` of loop_hooks. */
int64_t pro__queue_call(op *self);
/* Gives the queue's free places to the calls that wait for one. */
void pro__tickets_admit(io_queue *queue);

/* paced.c. Whether a call is made in steps that the queue should see. */
bool pro__call_is_paced(const io_queue *queue, const os_call *call);
/* Has one of the queue's own workers make it. Gives CALL_PENDING or a negated errno. */
int64_t pro__paced_start(op *self, io_queue *queue);

#endif
