/* Routes, in a tree with one level for each segment of a path. */
#ifndef PROACTOR_HTTP_ROUTER_H
#define PROACTOR_HTTP_ROUTER_H

#include <proactor/http.h>

typedef struct route_action {
    pro_http_handler *handler; /* either this */
    pro_http_fiber_fn *fiber;  /* or this */
    void *arg;
} route_action;

typedef struct route {
    struct route *next; /* for another method at the same place */
    route_action action;
    bool needs_segments; /* it has a parameter other than the rest */
    size_t rest_offset;  /* where the rest begins, if that is its only parameter; otherwise 0 */
    size_t size;         /* of the allocation */
    const char *path;    /* in the same allocation */
    char method[];       /* empty for every method */
} route;

typedef struct route_node {
    const char *segment; /* in the same allocation; not set for a parameter */
    size_t segment_size;
    struct route_node **literals; /* sorted */
    size_t literal_count;
    size_t literal_capacity;
    struct route_node *parameter;
    route *routes;      /* that end here */
    route *rest_routes; /* that match whatever follows */
} route_node;

/* Gives PRO_EINVAL, PRO_EEXIST or PRO_ENOMEM. */
int pro__http_router_add(route_node *root, const pro_allocator *allocator, const char *pattern,
                         route_action action);

/* Frees everything below `root`. */
void pro__http_router_clear(route_node *root, const pro_allocator *allocator);

/* The best route for a request, or NULL. */
const route *pro__http_router_find(const route_node *root, const char *method, const char *path);

/* Lists the methods that have a route for `path`, as far as they fit, for an Allow header. */
void pro__http_router_methods(const route_node *root, const char *path, char *methods, size_t size);

/* Where the parameter `name` begins in `path`, which `matched` matches, or 0. */
size_t pro__http_route_parameter(const route *matched, const char *path, const char *name,
                                 bool *is_rest);

#endif
