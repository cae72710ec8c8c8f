/* The result of looking up a path. Once it is ready its content never changes, so replies can share
 * it. */
#ifndef HTTP_FILES_RESOURCE_H
#define HTTP_FILES_RESOURCE_H

#include "body.h"
#include "coding.h"
#include "condition.h"
#include "date.h"
#include "media_types.h"
#include "shared_output.h"

#include <proactor/http.h>

typedef struct resource resource;
struct site;

/* A callback that waits for a resource's look-up. */
typedef struct waiter {
    void (*ready)(void *arg, resource *found); /* gets a reference, or NULL if memory ran out */
    void *arg;
    struct waiter *next;
} waiter;

/* A file in one content coding, or a listing. */
typedef struct representation {
    pro_handle *file; /* NULL if `body` holds it all */
    body body;
    file_version version;
    char modified[DATE_TEXT_SIZE];
    pro_http_headers *headers; /* those of a 200 */
    shared_output *output;     /* of the latest 200, if the body is small enough */
} representation;

struct resource {
    size_t references;
    struct site *site; /* which it retains */
    int status;        /* 0 until it is ready; then 200, 301 for a folder, or an error */
    waiter *waiters;   /* until then */

    resource *next;      /* in its bucket of the cache */
    uint64_t generation; /* of the cache, when the look-up began */
    bool is_charged;     /* it counts against the cache's limits */

    unsigned codings; /* the bit 1 << coding for each of `forms` that exists */
    representation forms[CODING_COUNT];
    char type[CONTENT_TYPE_SIZE];
    char path[]; /* "" for the root, "a/b" for a file, "a/b/" for a folder */
};

/* With one reference. NULL if memory ran out. */
resource *pro__http_resource_create(struct site *owner, const char *path);

/* NULL is ignored. */
void pro__http_resource_release(resource *self);

/* Frees one of the forms, and leaves it zeroed. */
void pro__http_resource_drop_form(resource *self, coding which);

/* Sets the resource's status and calls its waiters. */
void pro__http_resource_settle(resource *self, int status);

/* Calls the waiter once the resource, whose look-up is running, is ready. */
void pro__http_resource_await(resource *self, waiter *waiting);

enum {
    RESOURCE_FIELD_LIMIT = 6
};

/* Stores the headers of a reply with `status` (200, 206 or 304), but for Content-Range. Returns how
 * many. */
size_t pro__http_resource_fields(const resource *self, coding which, int status,
                                 pro_http_field fields[RESOURCE_FIELD_LIMIT]);

/* Whether a reply depends on Accept-Encoding. */
static inline bool resource_varies(const resource *self) {
    return self->codings != 1U << CODING_IDENTITY;
}

#endif
