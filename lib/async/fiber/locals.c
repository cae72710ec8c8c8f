/* Values that belong to one fiber: a search tree, and a list in the order of their destruction. */
#include "async/fiber/fiber.h"
#include "base/address_hash.h"

typedef struct fiber_local {
    struct fiber_local *older;
    struct fiber_local *children[2];
    const void *key;
    void *value;
    void (*destroy)(void *);
} fiber_local;

/* Where the key is or would go. */
static fiber_local **place_of(pro_fiber *fiber, const void *key) {
    fiber_local **place = &fiber->locals;
    for (uint64_t hash = address_hash(key); *place && (*place)->key != key; hash >>= 1)
        place = &(*place)->children[hash & 1];
    return place;
}

static fiber_local *find(pro_fiber *fiber, const void *key) {
    return fiber ? *place_of(fiber, key) : NULL;
}

static fiber_local *add(pro_fiber *fiber, const void *key) {
    fiber_local *local = pro_loop_allocate(fiber->loop, sizeof *local);
    if (local) {
        *local = (fiber_local){.older = fiber->newest_local, .key = key};
        fiber->newest_local = *place_of(fiber, key) = local;
    }
    return local;
}

int pro_fiber_local_set(const void *key, void *value, void (*destroy)(void *)) {
    pro_fiber *self = pro__current_fiber;
    fiber_local *local = find(self, key);
    if (self && !local)
        local = add(self, key);
    if (!local) {
        if (destroy)
            destroy(value);
        return self ? PRO_ENOMEM : PRO_ENOFIBER;
    }
    fiber_local old = *local;
    local->value = value;
    local->destroy = destroy;
    if (old.destroy && old.value != value)
        old.destroy(old.value);
    return 0;
}

void *pro_fiber_local_get(const void *key) {
    fiber_local *local = find(pro__current_fiber, key);
    return local ? local->value : NULL;
}

void pro__fiber_destroy_locals(pro_fiber *self) {
    while (self->locals) {
        fiber_local local = *self->newest_local;
        *place_of(self, local.key) = NULL; /* the newest is always a leaf */
        pro_loop_free(self->loop, self->newest_local, sizeof local);
        self->newest_local = local.older;
        if (local.destroy)
            local.destroy(local.value);
    }
}
