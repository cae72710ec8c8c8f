/* A loop's resolver: its look-up function and the threads that call it. */
#ifndef PROACTOR_REQUESTS_NET_RESOLVER_H
#define PROACTOR_REQUESTS_NET_RESOLVER_H

#include "threads/workers.h"

#include <proactor/resolve.h>

/* An abandoned look-up can outlive the loop and the loop's allocator, so the resolver and its
 * look-ups live in the C library's memory, as getaddrinfo's own data does. */
typedef struct resolver {
    worker_set workers;
    pro_resolver_options options;
} resolver;

/* The resolver of an open loop, which gets the default one if it has none. NULL without memory. */
resolver *pro__resolver_of(pro_loop *loop);

/* NULL if the loop has no resolver yet. */
worker_set *pro__resolver_workers(pro_loop *loop);

#endif
