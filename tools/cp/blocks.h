/* The memory of --direct: a fixed number of aligned blocks, which all files share. */
#ifndef CP_BLOCKS_H
#define CP_BLOCKS_H

#include <proactor/proactor.h>

enum {
    BLOCK_SIZE = 512 * 1024,
    BLOCKS_MAX = 64
};

typedef struct block_pool block_pool;

/* `count` is capped at BLOCKS_MAX. NULL without memory. */
block_pool *blocks_create(pro_loop *loop, unsigned count);

/* Ignores NULL. */
void blocks_destroy(block_pool *pool);

/* Copies at most BLOCK_SIZE bytes through a block, waiting for a free one. As pro_copy_range does,
 * it stops short at the end of the source; here, at the last multiple of `alignment` before it. */
pro_result blocks_copy(block_pool *pool, pro_handle *from, pro_handle *to, uint64_t offset,
                       size_t size, size_t alignment);

#endif
