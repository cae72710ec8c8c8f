/* The storage of a loop's buffer pool. Who may have a buffer, and when, is the core's business. */
#ifndef PROACTOR_BASE_POOL_H
#define PROACTOR_BASE_POOL_H

#include "base/list.h"

#include <proactor/buffer.h>
#include <proactor/loop.h>

/* The header before the bytes also staggers them, so that the first lines of all buffers do not
 * compete for the same few cache sets. */
typedef struct pool_buffer {
    pro_buffer lent;
    list_link link; /* in a handle's undelivered data */
    pro_loop *loop;
    pro_handle *receiver; /* the handle whose share it counts against, or NULL */
    uint32_t id;
    _Alignas(16) char bytes[];
} pool_buffer;

typedef struct buffer_pool {
    const pro_allocator *allocator;
    size_t buffer_size;
    pool_buffer **by_id;
    pool_buffer **free; /* a stack, so that the warmest is used next */
    uint32_t table_size;
    uint32_t free_count;
    uint32_t count;
    uint32_t limit;
    uint32_t with_kernel; /* taken by the backend, for receives that have yet to happen */
    bool out_of_memory;   /* growing failed, and no buffer has come back since */
} buffer_pool;

/* An empty buffer, or NULL at the limit or without memory. */
pool_buffer *pro__pool_take(buffer_pool *pool);
void pro__pool_give(buffer_pool *pool, pool_buffer *buffer);

/* Frees every buffer, wherever it is. */
void pro__pool_destroy(buffer_pool *pool);

/* Whether a receive that starts now can expect a buffer. */
static inline bool pool_can_supply(const buffer_pool *pool) {
    return pool->with_kernel || pool->free_count ||
           (pool->count < pool->limit && !pool->out_of_memory);
}

#endif
