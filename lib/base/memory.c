#include "base/memory.h"
#include "base/poison.h"

#include <stdlib.h>
#include <string.h>

/* Sizes go up in steps of 32 bytes to 1 KiB, then double to 256 KiB. */
enum {
    STEP = 32,
    STEPPED_CLASSES = 32,
    STEPPED_MAX = STEP * STEPPED_CLASSES
};
#define CACHED_SIZE_MAX ((size_t)STEPPED_MAX << (MEMORY_CLASS_COUNT - STEPPED_CLASSES))

/* Past this, freed blocks go back to the allocator, so that a burst does not stay for good. */
#define CACHED_BYTES_MAX ((size_t)8 << 20)

typedef struct cached_block {
    struct cached_block *next;
} cached_block;

static void *allocate_with_malloc(void *state, size_t size) {
    (void)state;
    return malloc(size);
}

static void release_with_free(void *state, void *memory, size_t size) {
    (void)state;
    (void)size;
    free(memory);
}

pro_allocator pro__allocator_or_default(const pro_allocator *allocator) {
    return allocator ? *allocator : (pro_allocator){allocate_with_malloc, release_with_free, NULL};
}

void *pro__allocator_grow(const pro_allocator *allocator, void *memory, size_t size,
                          size_t new_size) {
    void *grown = allocator_take(allocator, new_size);
    if (grown && memory) {
        memcpy(grown, memory, size);
        allocator_give(allocator, memory, size);
    }
    return grown;
}

static size_t size_of_class(size_t class) {
    if (class < STEPPED_CLASSES)
        return (class + 1) * STEP;
    return (size_t)STEPPED_MAX << (class + 1 - STEPPED_CLASSES);
}

static size_t class_of_size(size_t size) {
    if (size <= STEPPED_MAX)
        return size ? (size - 1) / STEP : 0;
    size_t class = STEPPED_CLASSES;
    while (size_of_class(class) < size)
        class += 1;
    return class;
}

static void *pop(memory_cache *cache, size_t class) {
    cached_block *block = cache->free[class];
    UNPOISON(block, size_of_class(class));
    cache->free[class] = block->next;
    cache->cached_bytes -= size_of_class(class);
    return block;
}

void *pro__memory_take(memory_cache *cache, size_t size) {
    if (size > CACHED_SIZE_MAX)
        return allocator_take(&cache->allocator, size);
    size_t class = class_of_size(size);
    return cache->free[class] ? pop(cache, class)
                              : allocator_take(&cache->allocator, size_of_class(class));
}

void pro__memory_give(memory_cache *cache, void *memory, size_t size) {
    if (!memory || size > CACHED_SIZE_MAX) {
        allocator_give(&cache->allocator, memory, size);
        return;
    }
    size_t class = class_of_size(size);
    size = size_of_class(class);
    if (cache->cached_bytes + size > CACHED_BYTES_MAX) {
        allocator_give(&cache->allocator, memory, size);
        return;
    }
    cached_block *block = memory;
    block->next = cache->free[class];
    cache->free[class] = block;
    cache->cached_bytes += size;
    POISON(block + 1, size - sizeof *block); /* the leak checker must still follow `next` */
}

void pro__memory_flush(memory_cache *cache) {
    for (size_t class = 0; class < MEMORY_CLASS_COUNT; class += 1)
        while (cache->free[class])
            allocator_give(&cache->allocator, pop(cache, class), size_of_class(class));
}
