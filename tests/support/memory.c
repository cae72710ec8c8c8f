/* An allocator that counts, checks the sizes it is given back, and can be made to fail. */
#include "test.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef union header {
    size_t size;
    max_align_t alignment;
} header;

static _Atomic uint64_t allocations;
static _Atomic uint64_t bytes_in_use;
static _Atomic uint64_t first_refused = UINT64_MAX;
static _Atomic uint64_t refusal_count;

/* Relaxed, so that the counters do not hide the library's races from ThreadSanitizer. */
static uint64_t add(_Atomic uint64_t *counter, uint64_t amount) {
    return atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

static void *allocate(void *state, size_t size) {
    (void)state;
    uint64_t number = add(&allocations, 1), first = add(&first_refused, 0);
    if ((number >= first && number - first < add(&refusal_count, 0)) || size > SIZE_MAX / 2)
        return NULL;
    header *block = malloc(sizeof *block + size);
    if (!block)
        return NULL;
    block->size = size;
    add(&bytes_in_use, size);
    return block + 1;
}

static void release(void *state, void *memory, size_t size) {
    (void)state;
    CHECK(memory);
    header *block = (header *)memory - 1;
    CHECK_EQ(size, block->size);
    add(&bytes_in_use, -(uint64_t)size);
    free(block);
}

const pro_allocator *test_allocator(void) {
    static const pro_allocator allocator = {allocate, release, NULL};
    return &allocator;
}

uint64_t memory_allocations(void) {
    return allocations;
}

uint64_t memory_in_use(void) {
    return bytes_in_use;
}

void memory_fail_briefly(uint64_t count, uint64_t refusals) {
    refusal_count = refusals;
    first_refused = allocations + count;
}

void memory_fail_after(uint64_t count) {
    memory_fail_briefly(count, UINT64_MAX);
}

bool memory_restore(void) {
    uint64_t limit = atomic_exchange(&first_refused, UINT64_MAX);
    return allocations > limit;
}
