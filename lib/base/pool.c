#include "base/pool.h"
#include "base/memory.h"
#include "os/memory.h"

enum {
    /* A program may append to a received buffer, so none is smaller unless it asks for that. */
    CAPACITY_LEAST = 16 << 10,
    /* Mapped buffers begin at different offsets in their first page, so that their first lines do
     * not all compete for the same few sets of the CPU's cache. */
    STAGGER_STEP = 192,
    STAGGER_STEPS = 8,
    /* The pool is ample until it is 2/16 full. Each further sixteenth halves the ration. */
    RATION_STEPS = 16,
    AMPLE_STEPS = 2
};

void pro__pool_init(buffer_pool *pool, const pro_loop_options *options,
                    const pro_allocator *allocator, bool fixed_size) {
    size_t page_size = pro__os_page_size();
    bool maps = !options->allocator && options->buffer_size >= CAPACITY_LEAST &&
                options->buffer_size >= page_size;
    size_t limit = options->buffer_pool_bytes;
    *pool = (buffer_pool){.limit = limit,
                          .ample = fixed_size ? SIZE_MAX : limit / RATION_STEPS * AMPLE_STEPS,
                          .buffer_size = options->buffer_size,
                          .page_size = page_size,
                          .maps = maps,
                          .charges_pages = maps && !fixed_size,
                          .allocator = allocator};
}

size_t pro__pool_ration(const buffer_pool *pool) {
    size_t ration = pool->buffer_size;
    if (pool->lent_bytes < pool->ample)
        return ration;
    size_t least = pool->charges_pages ? pool->page_size : CAPACITY_LEAST;
    size_t halvings = pool->lent_bytes / (pool->limit / RATION_STEPS) - (AMPLE_STEPS - 1);
    for (; halvings && ration > least; halvings--)
        ration /= 2;
    return ration;
}

static size_t mapping_size(const buffer_pool *pool) {
    return pool->buffer_size + pool->page_size;
}

static char *mapping_of(const buffer_pool *pool, pool_buffer *buffer) {
    return buffer->bytes - pool_offset_of(pool, buffer);
}

static pool_buffer *map_buffer(const buffer_pool *pool) {
    char *mapping = pro__os_map(mapping_size(pool));
    if (!mapping)
        return NULL;
    pool_buffer *buffer = (void *)(mapping + (size_t)(pool->count % STAGGER_STEPS) * STAGGER_STEP);
    POISON(buffer->bytes, (size_t)(mapping + mapping_size(pool) - buffer->bytes));
    return buffer;
}

static pool_buffer *create_buffer(buffer_pool *pool, size_t capacity) {
    pool_buffer *buffer =
        pool->maps ? map_buffer(pool) : allocator_take(pool->allocator, sizeof *buffer + capacity);
    pool->out_of_memory = !buffer;
    if (!buffer)
        return NULL;
    size_t resident = pool->charges_pages ? pool->page_size : capacity;
    *buffer = (pool_buffer){.capacity = (uint32_t)capacity, .resident = (uint32_t)resident};
    pool->count++;
    return buffer;
}

static void destroy_buffer(buffer_pool *pool, pool_buffer *buffer) {
    pool->count--;
    if (pool->maps) {
        UNPOISON(mapping_of(pool, buffer), mapping_size(pool));
        pro__os_unmap(mapping_of(pool, buffer), mapping_size(pool));
    } else {
        UNPOISON(buffer->bytes, buffer->capacity);
        allocator_give(pool->allocator, buffer, sizeof *buffer + buffer->capacity);
    }
}

static pool_buffer *remove_idle(buffer_pool *pool, pool_buffer **place) {
    pool_buffer *buffer = *place;
    *place = buffer->next_idle;
    pool->idle_bytes -= buffer->resident;
    if (--pool->idle_count < pool->unused_count)
        pool->unused_count = pool->idle_count;
    return buffer;
}

pool_buffer *pro__pool_take(buffer_pool *pool, size_t charge) {
    if (pool->lent_bytes + charge > pool->limit)
        return NULL;
    size_t capacity = pool->maps ? pool->buffer_size : charge;
    while (pool->idle && pool->idle->capacity != capacity)
        destroy_buffer(pool, remove_idle(pool, &pool->idle));
    pool_buffer *buffer =
        pool->idle ? remove_idle(pool, &pool->idle) : create_buffer(pool, capacity);
    if (!buffer)
        return NULL;
    buffer->charge = charge > buffer->resident ? (uint32_t)charge : buffer->resident;
    pool->lent_bytes += buffer->charge;
    while (pool->lent_bytes + pool->idle_bytes > pool->limit && pool->idle)
        destroy_buffer(pool, remove_idle(pool, &pool->idle));
    UNPOISON(buffer->bytes, capacity);
    buffer->lent = (pro_buffer){.data = buffer->bytes, .capacity = capacity};
    return buffer;
}

/* Pages within a ration stay, or messages of mixed sizes would free and fault them by turns. */
void pro__pool_shed(buffer_pool *pool, pool_buffer *buffer, size_t charge) {
    if (buffer->resident <= pro__pool_ration(pool))
        return;
    pro__os_discard(mapping_of(pool, buffer) + charge, mapping_size(pool) - charge);
    buffer->resident = (uint32_t)charge;
}

/* The unused ones are at the bottom of the stack. */
void pro__pool_trim(buffer_pool *pool) {
    pool_buffer **place = &pool->idle;
    for (uint32_t used = pool->idle_count - pool->unused_count; used; used--)
        place = &(*place)->next_idle;
    while (*place)
        destroy_buffer(pool, remove_idle(pool, place));
    pool->unused_count = pool->idle_count;
}

void pro__pool_destroy(buffer_pool *pool) {
    pool->unused_count = pool->idle_count;
    pro__pool_trim(pool);
}
