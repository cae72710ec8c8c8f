#include "blocks.h"

#include "sparse.h"

#include <stdlib.h>

struct block_pool {
    pro_loop *loop;
    pro_channel *unused;
    char *memory;
    size_t size;
};

block_pool *blocks_create(pro_loop *loop, unsigned count) {
    block_pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return NULL;
    pool->loop = loop;
    pool->size = (size_t)(count < BLOCKS_MAX ? count : BLOCKS_MAX) * BLOCK_SIZE;
    pool->memory = pro_aligned_allocate(loop, pool->size);
    if (!pool->memory ||
        pro_channel_create(loop, sizeof(char *), BLOCKS_MAX, NULL, &pool->unused)) {
        blocks_destroy(pool);
        return NULL;
    }
    for (char *block = pool->memory; block < pool->memory + pool->size; block += BLOCK_SIZE)
        pro_channel_try_send(pool->unused, &block);
    return pool;
}

void blocks_destroy(block_pool *pool) {
    if (!pool)
        return;
    pro_channel_destroy(pool->unused);
    pro_aligned_free(pool->loop, pool->memory, pool->size);
    free(pool);
}

pro_result blocks_copy(block_pool *pool, pro_handle *from, pro_handle *to, uint64_t offset,
                       size_t size, size_t alignment, bool makes_holes) {
    char *block;
    pro_result result = pro_await(pro_channel_recv(pool->unused, &block));
    if (result.error)
        return result;
    result = pro_await(pro_read_at(from, block, size, offset));
    size_t whole = (size_t)(result.bytes - result.bytes % alignment);
    if (!result.error)
        result = makes_holes ? sparse_write(to, block, whole, offset, alignment)
                             : pro_await(pro_write_at(to, block, whole, offset));
    pro_channel_try_send(pool->unused, &block);
    return result;
}
