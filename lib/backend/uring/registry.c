/* Memory that is registered with the ring, which spares the kernel pinning its pages for each call.
 * Nothing but speed depends on it, so whatever fails here is passed over in silence. */
#include "backend/uring/retry.h"
#include "backend/uring/uring.h"
#include "base/memory.h"

#include <string.h>

enum {
    REGIONS_MAX = 1024
};

typedef struct region {
    uintptr_t start;
    size_t size;
    uint16_t slot;
} region;

struct uring_registry {
    size_t count;
    region regions[REGIONS_MAX]; /* in use by address, and after those the free slots */
};

static bool open_registry(uring *self) {
    uring_registry *registry = allocator_take(self->backend.config.allocator, sizeof *registry);
    if (!registry)
        return false;
    if (io_uring_register_buffers_sparse(&self->ring, REGIONS_MAX) < 0) {
        allocator_give(self->backend.config.allocator, registry, sizeof *registry);
        self->backend.features &= ~(uint32_t)PRO_FEATURE_REGISTERED_MEMORY;
        return false;
    }
    registry->count = 0;
    for (size_t slot = 0; slot < REGIONS_MAX; slot++)
        registry->regions[slot].slot = (uint16_t)slot;
    self->registry = registry;
    return true;
}

void pro__uring_registry_close(uring *self) {
    allocator_give(self->backend.config.allocator, self->registry, sizeof *self->registry);
}

static bool fill_slot(uring *self, unsigned slot, void *memory, size_t size) {
    return io_uring_register_buffers_update_tag(&self->ring, slot, &(struct iovec){memory, size},
                                                NULL, 1) == 1;
}

/* How many regions start at or below `memory`. */
static size_t rank_of(const uring_registry *registry, const void *memory) {
    size_t low = 0;
    for (size_t high = registry->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (registry->regions[middle].start <= (uintptr_t)memory)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int pro__uring_slot_of(const uring *self, const void *memory, size_t size) {
    size_t rank = self->registry ? rank_of(self->registry, memory) : 0;
    if (!rank)
        return -1;
    const region *below = &self->registry->regions[rank - 1];
    size_t offset = (uintptr_t)memory - below->start;
    return offset < below->size && size <= below->size - offset ? below->slot : -1;
}

bool pro__uring_is_registered(const backend *base, const void *memory, size_t size) {
    return pro__uring_slot_of(uring_of((backend *)base), memory, size) >= 0;
}

void pro__uring_register_memory(backend *base, void *memory, size_t size) {
    uring *self = uring_of(base);
    if (!uring_has(self, PRO_FEATURE_REGISTERED_MEMORY) ||
        (!self->registry && !open_registry(self)))
        return;
    uring_registry *registry = self->registry;
    if (registry->count == REGIONS_MAX)
        return;
    uint16_t slot = registry->regions[registry->count].slot;
    if (!fill_slot(self, slot, memory, size))
        return;
    size_t rank = rank_of(registry, memory);
    region *place = &registry->regions[rank];
    memmove(place + 1, place, (registry->count++ - rank) * sizeof *place);
    *place = (region){(uintptr_t)memory, size, slot};
}

void pro__uring_unregister_memory(backend *base, const void *memory) {
    uring *self = uring_of(base);
    int slot = pro__uring_slot_of(self, memory, 1);
    if (slot < 0)
        return;
    /* If this fails, the old pages stay pinned until the slot is used again or the ring goes. */
    fill_slot(self, (unsigned)slot, NULL, 0);
    uring_registry *registry = self->registry;
    size_t rank = rank_of(registry, memory);
    region *place = &registry->regions[rank - 1];
    memmove(place, place + 1, (registry->count-- - rank) * sizeof *place);
    registry->regions[registry->count].slot = (uint16_t)slot;
}
