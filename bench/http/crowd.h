/* Keep-alive connections that are each known to be served, which wrk's totals cannot show. */
#ifndef BENCH_HTTP_CROWD_H
#define BENCH_HTTP_CROWD_H

#include "load.h"

typedef struct http_crowd {
    int port;
    http_load load;
    int *sockets; /* the caller's, with room for all */
    int count;
} http_crowd;

/* Connects until there are `size`. On failure both return false with errno set. */
bool http_crowd_grow(http_crowd *self, int size);

/* Sends a request on every connection, and then reads and checks every reply. */
bool http_crowd_fetch(const http_crowd *self);

void http_crowd_close(http_crowd *self);

#endif
