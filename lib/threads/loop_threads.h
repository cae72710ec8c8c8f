/* The threads that belong to one loop. */
#ifndef PROACTOR_THREADS_LOOP_THREADS_H
#define PROACTOR_THREADS_LOOP_THREADS_H

#include "threads/lanes.h"

typedef struct loop_threads {
    worker_set for_calls; /* that may block: the first worker lane */
    worker_set for_work;  /* of pro_work */
    loop_lanes lanes;
} loop_threads;

/* offload.c. Sets up threads of the loop's own, whose jobs are bounded by their ops. */
void pro__loop_workers_init(pro_loop *loop, worker_set *workers, const char *name, uint32_t limit);

/* The same for `file_threads` more, in new memory; NULL if there is none. Freeing ignores NULL. */
worker_set *pro__file_workers_create(pro_loop *loop, const char *name);
void pro__file_workers_free(pro_loop *loop, worker_set *workers);

/* offload.c and ring_calls.c: the `offload`, `track_pending` and `track_slow` of loop_hooks. */
int64_t pro__offload(op *self);
int64_t pro__ring_track(op *self);
void pro__ring_track_slow(op *self);

#endif
