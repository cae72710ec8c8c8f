#include "buffers/buffer_pool.h"
#include "base/memory.h"
#include "os/memory.h"

enum {
    /* A program may append to a received buffer, so none is smaller unless it asks for that. */
    CAPACITY_LEAST = 16 << 10,
    /* Mapped buffers begin at different offsets in their first page, so that their first lines do
     * not all compete for the same few sets of the CPU's cache. */
    STAGGER_STEP = 192,
    STAGGER_STEPS = 8,
    /* The pool is plentiful until it is 2/16 full. Each further sixteenth halves the read limit. */
    PRESSURE_STEPS = 16,
    STEPS_WITHOUT_PRESSURE = 2
};

void pro__buffer_pool_init(buffer_pool *pool, const pro_loop_options *options,
                           const pro_allocator *allocator, bool fixed_size) {
    size_t page_size = pro__os_page_size();
    bool maps = !options->allocator && options->buffer_size >= CAPACITY_LEAST &&
                options->buffer_size >= page_size;
    size_t limit = options->buffer_pool_bytes;
    *pool = (buffer_pool){
        .limit = limit,
        .pressure_begins = fixed_size ? SIZE_MAX : limit / PRESSURE_STEPS * STEPS_WITHOUT_PRESSURE,
        .buffer_size = options->buffer_size,
        .page_size = page_size,
        .maps = maps,
        .charges_pages = maps && !fixed_size,
        .allocator = allocator};
}

size_t pro__buffer_pool_read_limit(const buffer_pool *pool) {
    size_t read_limit = pool->buffer_size;
    if (pool->lent_bytes < pool->pressure_begins)
        return read_limit;
    size_t least = pool->charges_pages ? pool->page_size : CAPACITY_LEAST;
    size_t halvings =
        pool->lent_bytes / (pool->limit / PRESSURE_STEPS) - (STEPS_WITHOUT_PRESSURE - 1);
    for (; halvings && read_limit > least; halvings--)
        read_limit /= 2;
    return read_limit;
}

static size_t mapping_size(const buffer_pool *pool) {
    return pool->buffer_size + pool->page_size;
}

static char *mapping_of(const buffer_pool *pool, const pool_buffer *buffer) {
    return buffer->bytes - ((uintptr_t)buffer->bytes & (pool->page_size - 1));
}

static size_t block_size(const buffer_pool *pool, size_t capacity) {
    return sizeof(pool_buffer) + (pool->maps ? 0 : capacity);
}

static char *map_bytes(const buffer_pool *pool) {
    char *mapping = pro__os_map(mapping_size(pool));
    if (!mapping)
        return NULL;
    POISON(mapping, mapping_size(pool));
    return mapping + (size_t)(pool->count % STAGGER_STEPS) * STAGGER_STEP;
}

static void set_resident(const buffer_pool *pool, pool_buffer *buffer, size_t resident) {
    buffer->resident = resident < buffer->capacity ? (uint32_t)resident : buffer->capacity;
    buffer->room = (uint32_t)buffer_pool_room_within(pool, buffer, resident);
}

static bool add_idle_buffer(buffer_pool *pool, size_t capacity) {
    pool_buffer *buffer = allocator_take(pool->allocator, block_size(pool, capacity));
    char *bytes = !buffer ? NULL : pool->maps ? map_bytes(pool) : (char *)(buffer + 1);
    if (!bytes) {
        allocator_give(pool->allocator, buffer, block_size(pool, capacity));
        pool->out_of_memory = true;
        return false;
    }
    *buffer = (pool_buffer){.bytes = bytes, .capacity = (uint32_t)capacity};
    set_resident(pool, buffer, pool->charges_pages ? pool->page_size : capacity);
    pool->count++;
    buffer_pool_give(pool, buffer);
    return true;
}

static void destroy_idle_buffer(buffer_pool *pool, pool_buffer **place) {
    pool_buffer *buffer = buffer_pool_remove_idle(pool, place);
    pool->count--;
    if (pool->maps) {
        UNPOISON(mapping_of(pool, buffer), mapping_size(pool));
        pro__os_unmap(mapping_of(pool, buffer), mapping_size(pool));
    } else {
        UNPOISON(buffer->bytes, buffer->capacity);
    }
    allocator_give(pool->allocator, buffer, block_size(pool, buffer->capacity));
}

bool pro__buffer_pool_prepare(buffer_pool *pool, size_t charge) {
    if (pool->lent_bytes + charge > pool->limit)
        return false;
    size_t capacity = pool->maps ? pool->buffer_size : charge;
    while (pool->idle && pool->idle->capacity != capacity)
        destroy_idle_buffer(pool, &pool->idle);
    if (!pool->idle && !add_idle_buffer(pool, capacity))
        return false;
    pool_buffer *next = pool->idle;
    size_t growth = charge > next->resident ? charge - next->resident : 0;
    while (pool->lent_bytes + pool->idle_bytes + growth > pool->limit && next->next_idle)
        destroy_idle_buffer(pool, &next->next_idle);
    return true;
}

/* Pages within the read limit stay, or messages of mixed sizes would free and fault them by turns.
 */
void pro__buffer_pool_fit(buffer_pool *pool, pool_buffer *buffer, size_t size) {
    if (!pool->charges_pages)
        return;
    char *mapping = mapping_of(pool, buffer);
    size_t used =
        (size_t)(buffer->bytes - mapping) + (size < buffer->capacity ? size : buffer->capacity);
    size_t pages = used ? (used + pool->page_size - 1) & -pool->page_size : pool->page_size;
    if (pages < buffer->resident) {
        if (buffer->resident <= pro__buffer_pool_read_limit(pool))
            return;
        pro__os_discard(mapping + pages, mapping_size(pool) - pages);
    }
    set_resident(pool, buffer, pages);
}

/* The unused ones are at the bottom of the stack. */
void pro__buffer_pool_trim(buffer_pool *pool) {
    pool_buffer **place = &pool->idle;
    for (uint32_t used = pool->idle_count - pool->unused_count; used; used--)
        place = &(*place)->next_idle;
    while (*place)
        destroy_idle_buffer(pool, place);
    pool->unused_count = pool->idle_count;
}

void pro__buffer_pool_destroy(buffer_pool *pool) {
    pool->unused_count = pool->idle_count;
    pro__buffer_pool_trim(pool);
}
