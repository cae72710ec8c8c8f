/* What a path turned out to name. Once it is ready it never changes, so replies can share it. */
#ifndef SERVE_RESOURCE_H
#define SERVE_RESOURCE_H

#include "condition.h"
#include "date.h"

#include <proactor/proactor.h>

enum {
    /* Up to here a file is kept in memory: one write costs less than a write and a transfer. */
    SMALL_BODY_LIMIT = 32 * 1024,
    /* So is a file that reports a wrong size, up to here. */
    UNSIZED_BODY_LIMIT = 16 * 1024 * 1024
};

typedef struct resource resource;

/* Someone's place in the queue for a resource. */
typedef struct waiter {
    void (*ready)(void *arg, resource *found); /* gets a reference */
    void *arg;
    struct waiter *next;
} waiter;

struct resource {
    size_t references;
    int status;      /* 0 until it is ready; then 200, 301 for a folder, or an error */
    waiter *waiters; /* until then */
    resource *next;  /* in its bucket of the cache */

    bool is_listing;  /* which has a size, but no other part of a version */
    pro_handle *file; /* NULL if `body` holds it all */
    text body;
    const char *type;
    file_version version;
    char modified[DATE_SIZE];
    char path[]; /* as target_to_path gives it */
};

/* With one reference. NULL if memory ran out. */
resource *resource_create(const char *path);

/* NULL is ignored. */
void resource_release(resource *self);

/* Gives the resource its status, and calls those who wait. */
void resource_settle(resource *self, int status);

/* Calls the waiter once the resource is ready, which may be at once. */
void resource_await(resource *self, waiter *who);

#endif
