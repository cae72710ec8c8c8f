#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#define CACHED_SIZE_MAX                                                                            \
    ((size_t)MEMORY_STEPPED_MAX << (MEMORY_CLASS_COUNT - MEMORY_STEPPED_CLASSES))

static void *allocate_with_malloc(void *state, size_t size) {
    (void)state;
    return malloc(size);
}

static void release_with_free(void *state, void *memory, size_t size) {
    (void)state;
    (void)size;
    free(memory);
}

FAST_THREAD_LOCAL const pro_allocator *pro__default_allocator;

const pro_allocator *pro__allocator_default(void) {
    static const pro_allocator standard = {allocate_with_malloc, release_with_free, NULL};
    return pro__default_allocator ? pro__default_allocator : &standard;
}

pro_allocator pro__allocator_or_default(const pro_allocator *allocator) {
    return *(allocator ? allocator : pro__allocator_default());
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
    if (class < MEMORY_STEPPED_CLASSES)
        return (class + 1) * MEMORY_STEP;
    return (size_t)MEMORY_STEPPED_MAX << (class + 1 - MEMORY_STEPPED_CLASSES);
}

static size_t class_of_size(size_t size) {
    if (size <= MEMORY_STEPPED_MAX)
        return size ? (size - 1) / MEMORY_STEP : 0;
    size_t class = MEMORY_STEPPED_CLASSES;
    while (size_of_class(class) < size)
        class += 1;
    return class;
}

static void *pop(memory_cache *cache, size_t class) {
    return memory_pop(cache, class, size_of_class(class));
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
    memory_push(cache, class, size_of_class(class), memory);
}

void pro__memory_flush(memory_cache *cache) {
    for (size_t class = 0; class < MEMORY_CLASS_COUNT; class += 1)
        while (cache->free[class])
            allocator_give(&cache->allocator, pop(cache, class), size_of_class(class));
}
