#include "async/fiber/stack_cache.h"

#include "os/fiber/stack.h"

#include <proactor/extend.h>
#include <proactor/fiber.h>

#define SMALLEST_STACK ((size_t)16 * 1024)
#define DEFAULT_STACK ((size_t)256 * 1024)
/* Address space for the stacks of a chunk, unless one alone is larger. */
#define CHUNK_BYTES ((size_t)16 * 1024 * 1024)
/* The most that the free stacks of one size may keep resident, if each was used to the bottom. */
#define CACHED_BYTES_MAX ((size_t)64 * 1024 * 1024)

enum {
    CHUNK_STACKS_MAX = 64
}; /* the bits of a mask */

/* One mapping that holds several stacks, each above its guard. */
struct stack_chunk {
    list_link link; /* in `partial_chunks` while it has an unused stack */
    stack_size_class *size_class;
    pro_loop *loop;
    char *memory;
    size_t stride;
    size_t stack_count;
    uint64_t unused; /* these two have a bit for each stack */
    uint64_t guarded;
};

static uint64_t all_stacks(const stack_chunk *chunk) {
    return UINT64_MAX >> (CHUNK_STACKS_MAX - chunk->stack_count);
}

/* An odd number of pages, so that the tops of the stacks spread over all of the TLB's sets. */
static size_t stride_for(size_t size) {
    size_t page = pro__stack_page_size();
    return ((STACK_GUARD_BYTES + size) / page | 1) * page;
}

static stack_chunk *add_chunk(stack_size_class *size_class, pro_loop *loop, size_t size) {
    stack_chunk *chunk = pro_loop_allocate(loop, sizeof *chunk);
    if (!chunk)
        return NULL;
    size_t count = size < CHUNK_BYTES ? CHUNK_BYTES / size : 1;
    *chunk = (stack_chunk){.size_class = size_class,
                           .loop = loop,
                           .stride = stride_for(size),
                           .stack_count = count < CHUNK_STACKS_MAX ? count : CHUNK_STACKS_MAX};
    chunk->memory = pro__stack_map(chunk->stack_count * chunk->stride);
    if (!chunk->memory) {
        pro_loop_free(loop, chunk, sizeof *chunk);
        return NULL;
    }
    chunk->unused = all_stacks(chunk);
    list_append(&size_class->partial_chunks, &chunk->link);
    return chunk;
}

static void remove_chunk_if_unused(stack_chunk *chunk) {
    if (chunk->unused != all_stacks(chunk))
        return;
    list_remove(&chunk->size_class->partial_chunks, &chunk->link);
    pro__stack_unmap(chunk->memory, chunk->stack_count * chunk->stride);
    pro_loop_free(chunk->loop, chunk, sizeof *chunk);
}

static stack *init_stack(char *bottom, size_t size, stack_chunk *chunk) {
    pro__stack_renew(bottom, size);
    stack *memory = (stack *)(void *)(bottom + size) - 1;
    *memory = (stack){.bottom = bottom, .size = size, .chunk = chunk};
    return memory;
}

static stack *take_from_chunk(stack_size_class *size_class, pro_loop *loop, size_t size) {
    stack_chunk *chunk = list_is_empty(&size_class->partial_chunks)
                             ? add_chunk(size_class, loop, size)
                             : CONTAINER_OF(size_class->partial_chunks.first, stack_chunk, link);
    if (!chunk)
        return NULL;
    size_t index = (size_t)__builtin_ctzll(chunk->unused);
    uint64_t bit = UINT64_C(1) << index;
    char *guard = chunk->memory + index * chunk->stride;
    if (!(chunk->guarded & bit) && !pro__stack_guard(guard, size)) {
        remove_chunk_if_unused(chunk);
        return NULL;
    }
    chunk->guarded |= bit;
    chunk->unused &= ~bit;
    if (!chunk->unused)
        list_remove(&size_class->partial_chunks, &chunk->link);
    return init_stack(guard + STACK_GUARD_BYTES, size, chunk);
}

static void return_to_chunk(stack *used) {
    stack_chunk *chunk = used->chunk;
    if (!chunk->unused)
        list_append(&chunk->size_class->partial_chunks, &chunk->link);
    chunk->unused |= UINT64_C(1) << (size_t)(used->bottom - chunk->memory) / chunk->stride;
    pro__stack_discard(used->bottom, used->size);
    remove_chunk_if_unused(chunk);
}

static stack *take_cached(stack_size_class *size_class) {
    stack *cached = size_class->cached;
    size_class->cached = cached->next_cached;
    size_class->cached_count--;
    return init_stack(cached->bottom, cached->size, cached->chunk);
}

static stack *map_alone(size_t size) {
    char *guard = pro__stack_map(STACK_GUARD_BYTES + size);
    if (!guard)
        return NULL;
    if (pro__stack_guard(guard, size))
        return init_stack(guard + STACK_GUARD_BYTES, size, NULL);
    pro__stack_unmap(guard, STACK_GUARD_BYTES + size);
    return NULL;
}

static size_t class_index_for(size_t size) {
    if (!size)
        size = DEFAULT_STACK;
    if (size < STACK_GUARD_BYTES && size < pro__stack_page_size())
        size = pro__stack_page_size();
    size_t index = 0;
    while (SMALLEST_STACK << index < size)
        index++;
    return index;
}

int pro__stack_take(stack_cache *cache, pro_loop *loop, size_t size, stack **taken) {
    if (size > PRO_STACK_MAX)
        return PRO_EINVAL;
    size_t index = class_index_for(size);
    size = SMALLEST_STACK << index;
    if (cache) {
        stack_size_class *size_class = &cache->size_classes[index];
        *taken =
            size_class->cached ? take_cached(size_class) : take_from_chunk(size_class, loop, size);
        if (*taken)
            pro_loop_retain(loop);
    } else {
        *taken = map_alone(size);
    }
    return *taken ? 0 : PRO_ENOMEM;
}

void pro__stack_give_back(stack *used) {
    if (!used->chunk) {
        pro__stack_unmap(used->bottom - STACK_GUARD_BYTES, STACK_GUARD_BYTES + used->size);
        return;
    }
    stack_size_class *size_class = used->chunk->size_class;
    pro_loop *loop = used->chunk->loop;
    if ((size_class->cached_count + 1) * used->size <= CACHED_BYTES_MAX) {
        used->next_cached = size_class->cached;
        size_class->cached = used;
        size_class->cached_count++;
    } else {
        return_to_chunk(used);
    }
    pro_loop_release(loop);
}

void pro__stack_cache_destroy(stack_cache *cache) {
    for (size_t i = 0; i < STACK_SIZE_COUNT; i++)
        while (cache->size_classes[i].cached)
            return_to_chunk(take_cached(&cache->size_classes[i]));
}
