/* A loop's allocator, with a cache of freed blocks in front of it. */
#ifndef PROACTOR_BASE_MEMORY_H
#define PROACTOR_BASE_MEMORY_H

#include <proactor/loop.h>

enum {
    MEMORY_CLASS_COUNT = 40
};

typedef struct memory_cache {
    pro_allocator allocator;
    struct cached_block *free[MEMORY_CLASS_COUNT];
    size_t cached_bytes;
} memory_cache;

/* `allocator`, or malloc and free if that is NULL. */
pro_allocator pro__allocator_or_default(const pro_allocator *allocator);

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

/* Returns every cached block to the allocator. */
void pro__memory_flush(memory_cache *cache);

#endif
