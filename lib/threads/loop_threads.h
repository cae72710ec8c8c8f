/* The threads that belong to one loop. */
#ifndef PROACTOR_THREADS_LOOP_THREADS_H
#define PROACTOR_THREADS_LOOP_THREADS_H

#include "core/op.h"
#include "threads/workers.h"

typedef struct loop_threads {
    worker_set for_calls; /* that may block */
    worker_set for_work;  /* of pro_work */
} loop_threads;

/* offload.c: the `offload` and `withdraw` of loop_hooks. */
int64_t pro__offload(op *self);
bool pro__offload_withdraw(op *self);

#endif
