/* The result of looking up a path. It never changes once it is ready, so replies can share it. */
#ifndef SERVE_RESOURCE_H
#define SERVE_RESOURCE_H

#include "condition.h"
#include "date.h"

#include <proactor/proactor.h>

enum {
    /* Files up to this size are kept in memory, because one write costs less than a write and a
     * pro_send_file. */
    SMALL_BODY_LIMIT = 32 * 1024,
    /* A file that reports a wrong size is kept in memory too, up to this size. */
    UNSIZED_BODY_LIMIT = 16 * 1024 * 1024
};

typedef struct resource resource;

/* A callback that waits for a resource's look-up. */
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

    bool is_listing;  /* its `version` has only a size */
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

/* Sets the resource's status and calls its waiters. */
void resource_settle(resource *self, int status);

/* Calls the waiter once the resource is ready, which may be at once. */
void resource_await(resource *self, waiter *waiting);

#endif
