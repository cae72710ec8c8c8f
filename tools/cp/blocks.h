/* The buffers for --direct and other copies through memory: a fixed number of aligned blocks that
 * all files share. */
#ifndef CP_BLOCKS_H
#define CP_BLOCKS_H

#include <proactor/proactor.h>

enum {
    BLOCK_SIZE = 512 * 1024,
    BLOCKS_MAX = 64
};

typedef struct block_pool block_pool;

/* `count` is capped at BLOCKS_MAX. Returns NULL if memory runs out. */
block_pool *blocks_create(pro_loop *loop, unsigned count);

/* Ignores NULL. */
void blocks_destroy(block_pool *pool);

/* Waits for a free block and copies at most BLOCK_SIZE bytes through it. If the source ends early,
 * it copies up to the last multiple of `alignment` before the end. */
pro_result blocks_copy(block_pool *pool, pro_handle *from, pro_handle *to, uint64_t offset,
                       size_t size, size_t alignment, bool makes_holes);

#endif
