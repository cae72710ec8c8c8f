/* I/O queues: named classes of file I/O, such as commits, reads and compaction, that share a
 * disk. docs/queues.md has the rules.
 *
 * A queue decides when its requests' file calls start. It has no effect on sockets, pipes, timers
 * or pro_work. It belongs to one loop, and lasts as long as that does.
 */
#ifndef PROACTOR_QUEUE_H
#define PROACTOR_QUEUE_H

#include <proactor/request.h>

PRO_BEGIN_DECLS

/* A loop numbers its queues from 1, in the order of their creation. */
typedef uint32_t pro_queue;

/* Once a loop has a queue, this one takes the file calls that name none. */
#define PRO_QUEUE_DEFAULT 0

/* The most queues of one loop, the default one included. */
#define PRO_QUEUES_MAX 32

/* Zero means the default in every field. */
typedef struct pro_queue_options {
    const char *name; /* copied, and cut to 31 bytes; default: "queue N" */
    /* Its part of the loop's `disk_window` while other queues use the same device, from 1 to
     * 1,000,000. Default: 100. */
    uint32_t shares;
    /* The most file calls at once. A sync counts, but never waits. Default: no limit. */
    uint32_t in_flight_limit;
    uint64_t bytes_per_second; /* read and written together; default: no limit */
    uint64_t reserved[6];
} pro_queue_options;

/* Adds a queue to the loop. `options` may be NULL. Gives PRO_EINVAL, PRO_ENOMEM, PRO_ECLOSED, or
 * PRO_EFULL at PRO_QUEUES_MAX. */
PRO_API int pro_queue_create(pro_loop *loop, const pro_queue_options *options, pro_queue *queue);

/* Replaces the options of a queue, which may be the default one. They apply to the calls that
 * already wait, too. A NULL name keeps the old one. Gives PRO_EINVAL, PRO_ENOMEM or PRO_ECLOSED. */
PRO_API int pro_queue_configure(pro_loop *loop, pro_queue queue, const pro_queue_options *options);

/* Returns `request` in `queue`, whatever the context says. The requests that it is composed of, or
 * that its fiber makes, are in that queue too unless they name their own; its handler is not. If
 * the loop has no such queue, any request but a stream socket's transfer gives PRO_EINVAL. */
PRO_API pro_request pro_in_queue(pro_request request, pro_queue queue);

/* Makes `queue` part of the current context (context.h). It then applies to the requests that this
 * fiber or handler goes on to make, and to the fibers and handlers that those lead to. Gives
 * PRO_EINVAL or PRO_ENOMEM. */
PRO_API int pro_queue_enter(pro_loop *loop, pro_queue queue);

typedef struct pro_queue_stats {
    char name[32]; /* empty if the loop has no such queue */

    /* Current values. */
    uint64_t waiting; /* the queue's depth: calls that may not start yet */
    uint64_t in_flight;

    /* Totals and maxima since the queue was created. */
    uint64_t started;      /* calls; each piece of a divided transfer counts */
    uint64_t waited;       /* those of them that had to wait */
    uint64_t cancelled;    /* ended by a cancel, a deadline or a close while they waited */
    uint64_t bytes;        /* read and written */
    uint64_t waiting_peak; /* the highest `waiting` */
    pro_time wait_total;   /* in the queue, over the calls that started */
    pro_time wait_longest; /* the longest of those */
    uint64_t reserved[8];
} pro_queue_stats;

/* A snapshot of a queue's counters. */
PRO_API pro_queue_stats pro_queue_get_stats(const pro_loop *loop, pro_queue queue);

PRO_END_DECLS

#endif
