/* A loop's allocator, with a cache of freed blocks in front of it. */
#ifndef PROACTOR_BASE_MEMORY_H
#define PROACTOR_BASE_MEMORY_H

#include "base/hints.h"
#include "base/poison.h"

#include <proactor/loop.h>

/* Sizes go up in steps of 32 bytes to 1 KiB, then double to 256 KiB. */
enum {
    MEMORY_STEP = 32,
    MEMORY_STEPPED_CLASSES = 32,
    MEMORY_STEPPED_MAX = MEMORY_STEP * MEMORY_STEPPED_CLASSES,
    MEMORY_CLASS_COUNT = 40
};

/* Past this, freed blocks go back to the allocator, so that a burst does not stay for good. */
#define MEMORY_CACHED_BYTES_MAX ((size_t)8 << 20)

typedef struct cached_block {
    struct cached_block *next;
} cached_block;

typedef struct memory_cache {
    pro_allocator allocator;
    cached_block *free[MEMORY_CLASS_COUNT];
    size_t cached_bytes;
} memory_cache;

/* NULL, for malloc and free, except on a simulated thread. */
extern FAST_THREAD_LOCAL const pro_allocator *pro__default_allocator;

/* `allocator`, or the default if that is NULL. */
pro_allocator pro__allocator_or_default(const pro_allocator *allocator);
const pro_allocator *pro__allocator_default(void);

static inline void *allocator_take(const pro_allocator *allocator, size_t size) {
    return allocator->allocate(allocator->state, size);
}

/* The allocator may be stored in the memory that it frees. */
static inline void allocator_give(const pro_allocator *allocator, void *memory, size_t size) {
    if (memory)
        allocator->release(allocator->state, memory, size);
}

/* Moves `size` bytes to a block of `new_size`. NULL, with the old block kept, if there is none. */
void *pro__allocator_grow(const pro_allocator *allocator, void *memory, size_t size,
                          size_t new_size);

void *pro__memory_take(memory_cache *cache, size_t size);
void pro__memory_give(memory_cache *cache, void *memory, size_t size);

/* `size` is that of the class in both. */
static inline void *memory_pop(memory_cache *cache, size_t class, size_t size) {
    cached_block *block = cache->free[class];
    UNPOISON(block, size);
    cache->free[class] = block->next;
    cache->cached_bytes -= size;
    return block;
}

static inline void memory_push(memory_cache *cache, size_t class, size_t size, void *memory) {
    if (cache->cached_bytes + size > MEMORY_CACHED_BYTES_MAX) {
        allocator_give(&cache->allocator, memory, size);
        return;
    }
    cached_block *block = memory;
    block->next = cache->free[class];
    cache->free[class] = block;
    cache->cached_bytes += size;
    POISON(block + 1, size - sizeof *block); /* the leak checker must still follow `next` */
}

/* Take and give for a constant size of 1 to MEMORY_STEPPED_MAX, in a few instructions. */
static inline void *memory_take_small(memory_cache *cache, size_t size) {
    size_t class = (size - 1) / MEMORY_STEP;
    return cache->free[class] ? memory_pop(cache, class, (class + 1) * MEMORY_STEP)
                              : pro__memory_take(cache, size);
}

static inline void memory_give_small(memory_cache *cache, void *memory, size_t size) {
    size_t class = (size - 1) / MEMORY_STEP;
    memory_push(cache, class, (class + 1) * MEMORY_STEP, memory);
}

/* Returns every cached block to the allocator. */
void pro__memory_flush(memory_cache *cache);

#endif
