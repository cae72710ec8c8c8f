/* Values that belong to one fiber. A fiber has few, so they are a list. */
#include "async/fiber/fiber.h"

typedef struct fiber_local {
    struct fiber_local *next;
    const void *key;
    void *value;
    void (*destroy)(void *);
} fiber_local;

static fiber_local *find(const pro_fiber *fiber, const void *key) {
    fiber_local *local = fiber ? fiber->locals : NULL;
    while (local && local->key != key)
        local = local->next;
    return local;
}

static fiber_local *add(pro_fiber *fiber, const void *key) {
    fiber_local *local = pro_loop_allocate(fiber->loop, sizeof *local);
    if (local) {
        *local = (fiber_local){.next = fiber->locals, .key = key};
        fiber->locals = local;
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
        fiber_local local = *self->locals;
        pro_loop_free(self->loop, self->locals, sizeof local);
        self->locals = local.next;
        if (local.destroy)
            local.destroy(local.value);
    }
}
