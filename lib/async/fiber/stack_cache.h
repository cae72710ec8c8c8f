/* Guarded stacks, cut from large mappings and reused. */
#ifndef PROACTOR_ASYNC_FIBER_STACK_CACHE_H
#define PROACTOR_ASYNC_FIBER_STACK_CACHE_H

#include "base/list.h"

#include <proactor/types.h>

/* Every power of two from 16 KiB to PRO_STACK_MAX. */
enum {
    STACK_SIZE_COUNT = 17
};

typedef struct stack_chunk stack_chunk;

/* It lies at the top of the memory that it describes, with its user's record just below. So a
 * parked fiber with shallow frames touches one page. */
typedef struct stack {
    char *bottom;
    size_t size;
    stack_chunk *chunk; /* NULL if it has a mapping of its own */
    struct stack *next_cached;
} stack;

/* The stacks of one size. */
typedef struct stack_size_class {
    stack *cached; /* free, with their pages still in place; the latest used comes first */
    size_t cached_count;
    list partial_chunks;
} stack_size_class;

/* A zeroed cache is empty. */
typedef struct stack_cache {
    stack_size_class size_classes[STACK_SIZE_COUNT];
} stack_cache;

/* `size` is as in pro_fiber_options. A stack from a cache retains `loop`, whose cache it is. With a
 * NULL cache the stack gets its own mapping. Returns 0, PRO_EINVAL or PRO_ENOMEM. */
int pro__stack_take(stack_cache *cache, pro_loop *loop, size_t size, stack **taken);
void pro__stack_give_back(stack *used);

/* Every stack must have been given back. */
void pro__stack_cache_destroy(stack_cache *cache);

/* Uninitialised room for a record, on a cache line's boundary. What is below it is for frames. */
static inline void *stack_record(stack *memory, size_t size) {
    return memory->bottom + ((memory->size - sizeof *memory - size) & ~(size_t)63);
}

static inline size_t stack_room_below(const stack *memory, const void *record) {
    return (size_t)((const char *)record - memory->bottom);
}

#endif
