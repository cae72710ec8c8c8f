/* Between the client, which decides what is sent and checks it, and what moves the bytes. */
#ifndef BENCH_ECHO_DRIVER_H
#define BENCH_ECHO_DRIVER_H

#include "load.h"

/* Connections are numbered from 0. Functions that return int give 0 or a negative errno. */
typedef struct echo_driver {
    const char *name;
    /* `*state` is for `close` to release, even on failure. */
    int (*open)(void **state, const int *sockets, const settings *options);
    /* `data` never changes, and outlives the driver. */
    int (*send)(void *state, int connection, const char *data, size_t size);
    /* Passes whatever has arrived to echo_client_received, waiting for it briefly at most. */
    int (*turn)(void *state, echo_client *client);
    void (*close)(void *state);
} echo_driver;

extern const echo_driver epoll_driver;

/* NULL where io_uring, or a feature that the driver needs, is unavailable. */
const echo_driver *uring_driver(void);

/* A size of 0 is the end of the stream. */
int echo_client_received(echo_client *self, int connection, const char *data, size_t size);

#endif
