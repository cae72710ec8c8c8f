#include "async/fiber/stack_pool.h"

#include "os/fiber/stack.h"

#include <proactor/extend.h>
#include <proactor/fiber.h>

#define SMALLEST_STACK ((size_t)16 * 1024)
#define DEFAULT_STACK ((size_t)256 * 1024)
/* Address space for the stacks of a chunk, unless one alone is larger. */
#define CHUNK_BYTES ((size_t)16 * 1024 * 1024)
/* What a shelf's warm stacks would hold if each had been used to the bottom. */
#define WARM_BYTES ((size_t)64 * 1024 * 1024)

enum {
    MOST_SLOTS = 64
}; /* the bits of a mask */

/* One mapping of slots, each a guard and then a stack. */
struct stack_chunk {
    list_link link; /* on its shelf while it has a vacant slot */
    stack_shelf *shelf;
    pro_loop *loop;
    char *memory;
    size_t slot_size;
    size_t slot_count;
    uint64_t vacant;
    uint64_t guarded;
};

static uint64_t all_slots(const stack_chunk *chunk) {
    return UINT64_MAX >> (MOST_SLOTS - chunk->slot_count);
}

/* An odd number of pages, so that the tops of the stacks spread over all of the TLB's sets. */
static size_t slot_size_for(size_t size) {
    size_t page = pro__stack_page_size();
    return ((STACK_GUARD_BYTES + size) / page | 1) * page;
}

static stack_chunk *add_chunk(stack_shelf *shelf, pro_loop *loop, size_t size) {
    stack_chunk *chunk = pro_loop_allocate(loop, sizeof *chunk);
    if (!chunk)
        return NULL;
    size_t count = size < CHUNK_BYTES ? CHUNK_BYTES / size : 1;
    *chunk = (stack_chunk){.shelf = shelf,
                           .loop = loop,
                           .slot_size = slot_size_for(size),
                           .slot_count = count < MOST_SLOTS ? count : MOST_SLOTS};
    chunk->memory = pro__stack_map(chunk->slot_count * chunk->slot_size);
    if (!chunk->memory) {
        pro_loop_free(loop, chunk, sizeof *chunk);
        return NULL;
    }
    chunk->vacant = all_slots(chunk);
    list_append(&shelf->roomy_chunks, &chunk->link);
    return chunk;
}

static void remove_chunk_if_unused(stack_chunk *chunk) {
    if (chunk->vacant != all_slots(chunk))
        return;
    list_remove(&chunk->shelf->roomy_chunks, &chunk->link);
    pro__stack_unmap(chunk->memory, chunk->slot_count * chunk->slot_size);
    pro_loop_free(chunk->loop, chunk, sizeof *chunk);
}

static stack *describe(char *bottom, size_t size, stack_chunk *chunk) {
    pro__stack_renew(bottom, size);
    stack *memory = (stack *)(void *)(bottom + size) - 1;
    *memory = (stack){.bottom = bottom, .size = size, .chunk = chunk};
    return memory;
}

static stack *take_cold(stack_shelf *shelf, pro_loop *loop, size_t size) {
    stack_chunk *chunk = list_is_empty(&shelf->roomy_chunks)
                             ? add_chunk(shelf, loop, size)
                             : CONTAINER_OF(shelf->roomy_chunks.first, stack_chunk, link);
    if (!chunk)
        return NULL;
    size_t slot = (size_t)__builtin_ctzll(chunk->vacant);
    uint64_t bit = UINT64_C(1) << slot;
    char *guard = chunk->memory + slot * chunk->slot_size;
    if (!(chunk->guarded & bit) && !pro__stack_guard(guard, size)) {
        remove_chunk_if_unused(chunk);
        return NULL;
    }
    chunk->guarded |= bit;
    chunk->vacant &= ~bit;
    if (!chunk->vacant)
        list_remove(&shelf->roomy_chunks, &chunk->link);
    return describe(guard + STACK_GUARD_BYTES, size, chunk);
}

static void vacate(stack *used) {
    stack_chunk *chunk = used->chunk;
    if (!chunk->vacant)
        list_append(&chunk->shelf->roomy_chunks, &chunk->link);
    chunk->vacant |= UINT64_C(1) << (size_t)(used->bottom - chunk->memory) / chunk->slot_size;
    pro__stack_discard(used->bottom, used->size);
    remove_chunk_if_unused(chunk);
}

static stack *take_warm(stack_shelf *shelf) {
    stack *warm = shelf->warm;
    shelf->warm = warm->next_warm;
    shelf->warm_count--;
    return describe(warm->bottom, warm->size, warm->chunk);
}

static stack *take_unpooled(size_t size) {
    char *guard = pro__stack_map(STACK_GUARD_BYTES + size);
    if (!guard)
        return NULL;
    if (pro__stack_guard(guard, size))
        return describe(guard + STACK_GUARD_BYTES, size, NULL);
    pro__stack_unmap(guard, STACK_GUARD_BYTES + size);
    return NULL;
}

static size_t shelf_for(size_t size) {
    if (!size)
        size = DEFAULT_STACK;
    if (size < STACK_GUARD_BYTES && size < pro__stack_page_size())
        size = pro__stack_page_size();
    size_t index = 0;
    while (SMALLEST_STACK << index < size)
        index++;
    return index;
}

int pro__stack_take(stack_pool *pool, pro_loop *loop, size_t size, stack **taken) {
    if (size > PRO_STACK_MAX)
        return PRO_EINVAL;
    size_t index = shelf_for(size);
    size = SMALLEST_STACK << index;
    if (pool) {
        stack_shelf *shelf = &pool->shelves[index];
        *taken = shelf->warm ? take_warm(shelf) : take_cold(shelf, loop, size);
        if (*taken)
            pro_loop_retain(loop);
    } else {
        *taken = take_unpooled(size);
    }
    return *taken ? 0 : PRO_ENOMEM;
}

void pro__stack_give_back(stack *used) {
    if (!used->chunk) {
        pro__stack_unmap(used->bottom - STACK_GUARD_BYTES, STACK_GUARD_BYTES + used->size);
        return;
    }
    stack_shelf *shelf = used->chunk->shelf;
    pro_loop *loop = used->chunk->loop;
    if ((shelf->warm_count + 1) * used->size <= WARM_BYTES) {
        used->next_warm = shelf->warm;
        shelf->warm = used;
        shelf->warm_count++;
    } else {
        vacate(used);
    }
    pro_loop_release(loop);
}

void pro__stack_pool_destroy(stack_pool *pool) {
    for (size_t i = 0; i < STACK_SIZE_COUNT; i++)
        while (pool->shelves[i].warm)
            vacate(take_warm(&pool->shelves[i]));
}
