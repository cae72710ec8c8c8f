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
    uint16_t index;
} region;

struct uring_fixed_buffers {
    size_t count;
    region regions[REGIONS_MAX]; /* in use by address, and after those the free indexes */
};

static bool open_table(uring *self) {
    uring_fixed_buffers *table = allocator_take(self->backend.config.allocator, sizeof *table);
    if (!table)
        return false;
    if (io_uring_register_buffers_sparse(&self->ring, REGIONS_MAX) < 0) {
        allocator_give(self->backend.config.allocator, table, sizeof *table);
        self->backend.features &= ~(uint32_t)PRO_FEATURE_REGISTERED_MEMORY;
        return false;
    }
    table->count = 0;
    for (size_t index = 0; index < REGIONS_MAX; index++)
        table->regions[index].index = (uint16_t)index;
    self->fixed_buffers = table;
    return true;
}

void pro__uring_fixed_buffers_close(uring *self) {
    allocator_give(self->backend.config.allocator, self->fixed_buffers,
                   sizeof *self->fixed_buffers);
}

static bool set_table_entry(uring *self, unsigned index, void *memory, size_t size) {
    return io_uring_register_buffers_update_tag(&self->ring, index, &(struct iovec){memory, size},
                                                NULL, 1) == 1;
}

/* How many regions start at or below `memory`. */
static size_t rank_of(const uring_fixed_buffers *table, const void *memory) {
    size_t low = 0;
    for (size_t high = table->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (table->regions[middle].start <= (uintptr_t)memory)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int pro__uring_buffer_index(const uring *self, const void *memory, size_t size) {
    size_t rank = self->fixed_buffers ? rank_of(self->fixed_buffers, memory) : 0;
    if (!rank)
        return -1;
    const region *below = &self->fixed_buffers->regions[rank - 1];
    size_t offset = (uintptr_t)memory - below->start;
    return offset < below->size && size <= below->size - offset ? below->index : -1;
}

bool pro__uring_is_registered(const backend *base, const void *memory, size_t size) {
    return pro__uring_buffer_index(uring_of((backend *)base), memory, size) >= 0;
}

void pro__uring_register_memory(backend *base, void *memory, size_t size) {
    uring *self = uring_of(base);
    if (!uring_has(self, PRO_FEATURE_REGISTERED_MEMORY) ||
        (!self->fixed_buffers && !open_table(self)))
        return;
    uring_fixed_buffers *table = self->fixed_buffers;
    if (table->count == REGIONS_MAX)
        return;
    uint16_t index = table->regions[table->count].index;
    if (!set_table_entry(self, index, memory, size))
        return;
    size_t rank = rank_of(table, memory);
    region *place = &table->regions[rank];
    memmove(place + 1, place, (table->count++ - rank) * sizeof *place);
    *place = (region){(uintptr_t)memory, size, index};
}

void pro__uring_unregister_memory(backend *base, const void *memory) {
    uring *self = uring_of(base);
    int index = pro__uring_buffer_index(self, memory, 1);
    if (index < 0)
        return;
    /* If this fails, the old pages stay pinned until the index is used again or the ring goes. */
    set_table_entry(self, (unsigned)index, NULL, 0);
    uring_fixed_buffers *table = self->fixed_buffers;
    size_t rank = rank_of(table, memory);
    region *place = &table->regions[rank - 1];
    memmove(place, place + 1, (table->count-- - rank) * sizeof *place);
    table->regions[table->count].index = (uint16_t)index;
}
