/* The inside of a pro_pool. */
#ifndef PROACTOR_THREADS_THREAD_POOL_H
#define PROACTOR_THREADS_THREAD_POOL_H

#include "threads/workers.h"

struct pro_pool {
    worker_set workers;
    atomic_size_t references;
    os_fork_guard fork_guard; /* a child has none of the threads, and perhaps a held lock */
    char name[32];
};

#endif
