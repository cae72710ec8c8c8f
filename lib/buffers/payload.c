/* Payloads. Copied bytes share one block with their count of references. */
#include <proactor/extend.h>
#include <proactor/payload.h>

#include "base/memory.h"

#include <stdatomic.h>
#include <string.h>

typedef struct payload_block {
    pro_payload visible;
    atomic_size_t references;
    size_t block_size;
    pro_allocator allocator;
    void (*destroy)(void *arg);
    void *arg;
    max_align_t bytes[];
} payload_block;

static payload_block *block_of(pro_payload *payload) {
    return (payload_block *)payload;
}

static int create(pro_loop *loop, size_t room, pro_payload **payload) {
    pro_allocator allocator = pro__allocator_or_default(loop ? pro_loop_allocator(loop) : NULL);
    size_t size = sizeof(payload_block) + room;
    payload_block *block = size < room ? NULL : allocator_take(&allocator, size);
    if (!block)
        return PRO_ENOMEM;
    *block = (payload_block){.visible = {(const char *)block->bytes, room},
                             .references = 1,
                             .block_size = size,
                             .allocator = allocator};
    *payload = &block->visible;
    return 0;
}

int pro_payload_join(pro_loop *loop, const pro_iovec *pieces, size_t count, pro_payload **payload) {
    if (payload)
        *payload = NULL;
    if (!payload || (count && !pieces))
        return PRO_EINVAL;
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        if ((pieces[i].size && !pieces[i].data) || pieces[i].size > SIZE_MAX - size)
            return PRO_EINVAL;
        size += pieces[i].size;
    }
    int error = create(loop, size, payload);
    if (error)
        return error;
    char *next = (char *)block_of(*payload)->bytes;
    for (size_t i = 0; i < count; next += pieces[i++].size)
        if (pieces[i].size)
            memcpy(next, pieces[i].data, pieces[i].size);
    return 0;
}

int pro_payload_copy(pro_loop *loop, const void *data, size_t size, pro_payload **payload) {
    return pro_payload_join(loop, &(pro_iovec){(void *)data, size}, 1, payload);
}

int pro_payload_wrap(pro_loop *loop, const void *data, size_t size, void (*destroy)(void *arg),
                     void *arg, pro_payload **payload) {
    if (payload)
        *payload = NULL;
    int error = payload && (data || !size) ? create(loop, 0, payload) : PRO_EINVAL;
    if (error)
        return error;
    if (data)
        **payload = (pro_payload){data, size};
    block_of(*payload)->destroy = destroy;
    block_of(*payload)->arg = arg;
    return 0;
}

pro_payload *pro_payload_retain(pro_payload *payload) {
    if (payload)
        atomic_fetch_add_explicit(&block_of(payload)->references, 1, memory_order_relaxed);
    return payload;
}

void pro_payload_release(pro_payload *payload) {
    payload_block *block = block_of(payload);
    if (!block || atomic_fetch_sub_explicit(&block->references, 1, memory_order_acq_rel) != 1)
        return;
    if (block->destroy)
        block->destroy(block->arg);
    allocator_give(&block->allocator, block, block->block_size);
}
