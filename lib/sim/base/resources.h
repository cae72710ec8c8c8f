/* A set of things to release, found by their addresses. Nothing in a run may depend on its order.
 */
#ifndef PROACTOR_SIM_BASE_RESOURCES_H
#define PROACTOR_SIM_BASE_RESOURCES_H

#include "os/substitute.h"

typedef struct resource {
    void *address;
    size_t size;
    os_release_fn *release;
} resource;

/* Zeroed, it is empty. */
typedef struct resource_set {
    resource *slots;
    size_t capacity; /* a power of two, or 0 */
    size_t count;
} resource_set;

void pro__sim_resources_add(resource_set *set, resource added);

/* Returns whether it was there. */
bool pro__sim_resources_remove(resource_set *set, const void *address);

/* Releases them all, and frees the set. A release may add and remove others. */
void pro__sim_resources_release(resource_set *set);

/* The same, for releases that run a program's code. Each `size` is a place in the order. */
void pro__sim_resources_release_in_order(resource_set *set);

#endif
