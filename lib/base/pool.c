#include "base/pool.h"
#include "base/memory.h"
#include "base/poison.h"

/* One block holds both tables, `by_id` first. */
static size_t tables_size(uint32_t entries) {
    return (size_t)entries * 2 * sizeof(pool_buffer *);
}

/* Only called with nothing on the free stack, so that table need not be carried over. */
static bool grow_tables(buffer_pool *pool) {
    uint32_t entries = pool->table_size ? pool->table_size * 2 : 16;
    pool_buffer **tables = pro__allocator_grow(pool->allocator, pool->by_id,
                                               tables_size(pool->table_size), tables_size(entries));
    if (!tables)
        return false;
    pool->by_id = tables;
    pool->free = tables + entries;
    pool->table_size = entries;
    return true;
}

static pool_buffer *add_buffer(buffer_pool *pool) {
    if (pool->count == pool->limit)
        return NULL;
    pool_buffer *buffer = NULL;
    if (pool->count < pool->table_size || grow_tables(pool))
        buffer = allocator_take(pool->allocator, sizeof *buffer + pool->buffer_size);
    pool->out_of_memory = !buffer;
    if (buffer) {
        *buffer = (pool_buffer){.id = pool->count};
        pool->by_id[pool->count++] = buffer;
    }
    return buffer;
}

/* Growing in steps ends the allocations early in a program's life. Unused pages cost no memory. */
static pool_buffer *grow(buffer_pool *pool) {
    pool_buffer *first = add_buffer(pool);
    for (pool_buffer *spare; first && pool->count < pool->table_size && (spare = add_buffer(pool));)
        pro__pool_give(pool, spare);
    return first;
}

pool_buffer *pro__pool_take(buffer_pool *pool) {
    pool_buffer *buffer = pool->free_count ? pool->free[--pool->free_count] : grow(pool);
    if (buffer) {
        UNPOISON(buffer->bytes, pool->buffer_size);
        buffer->lent = (pro_buffer){.data = buffer->bytes, .capacity = pool->buffer_size};
    }
    return buffer;
}

void pro__pool_give(buffer_pool *pool, pool_buffer *buffer) {
    POISON(buffer->bytes, pool->buffer_size);
    pool->free[pool->free_count++] = buffer;
    pool->out_of_memory = false;
}

void pro__pool_destroy(buffer_pool *pool) {
    for (uint32_t id = 0; id < pool->count; id++) {
        UNPOISON(pool->by_id[id]->bytes, pool->buffer_size);
        allocator_give(pool->allocator, pool->by_id[id], sizeof(pool_buffer) + pool->buffer_size);
    }
    allocator_give(pool->allocator, pool->by_id, tables_size(pool->table_size));
}
