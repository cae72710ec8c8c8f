/* What a program keeps with an exchange: memory, values and end hooks. */
#include "exchange.h"

enum {
    ALIGNMENT = _Alignof(max_align_t),
    BLOCK_SIZE = 1024
};

typedef struct arena_block {
    struct arena_block *next;
    size_t size;
    _Alignas(max_align_t) char memory[];
} arena_block;

typedef struct attachment {
    struct attachment *next;
    const void *key;          /* either this */
    pro_http_handler *on_end; /* or this */
    void *value;
} attachment;

static void *allocate_in_new_block(pro_http_exchange *exchange, size_t size) {
    size_t block_size = sizeof(arena_block) + size;
    block_size = block_size < BLOCK_SIZE ? BLOCK_SIZE : block_size;
    arena_block *block = pro_loop_allocate(exchange->loop, block_size);
    if (!block)
        return NULL;
    *block = (arena_block){.next = exchange->blocks, .size = block_size};
    exchange->blocks = block;
    size_t left = block_size - sizeof *block - size;
    if (left > exchange->arena.size)
        exchange->arena = (pro_iovec){block->memory + size, left};
    return block->memory;
}

void *pro_http_allocate(pro_http_exchange *exchange, size_t size) {
    if (size > SIZE_MAX / 2)
        return NULL;
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > exchange->arena.size)
        return allocate_in_new_block(exchange, size);
    char *memory = exchange->arena.data;
    exchange->arena = (pro_iovec){memory + size, exchange->arena.size - size};
    return memory;
}

static int attach(pro_http_exchange *exchange, attachment added) {
    attachment *kept = pro_http_allocate(exchange, sizeof *kept);
    if (!kept)
        return PRO_ENOMEM;
    *kept = added;
    kept->next = exchange->attachments;
    exchange->attachments = kept;
    return 0;
}

int pro_http_on_end(pro_http_exchange *exchange, pro_http_handler *function, void *arg) {
    return function ? attach(exchange, (attachment){.on_end = function, .value = arg}) : PRO_EINVAL;
}

static attachment *find(const pro_http_exchange *exchange, const void *key) {
    attachment *current = exchange->attachments;
    while (current && (current->on_end || current->key != key))
        current = current->next;
    return current;
}

int pro_http_set(pro_http_exchange *exchange, const void *key, void *value) {
    attachment *earlier_value = find(exchange, key);
    if (!earlier_value)
        return attach(exchange, (attachment){.key = key, .value = value});
    earlier_value->value = value;
    return 0;
}

void *pro_http_get(const pro_http_exchange *exchange, const void *key) {
    const attachment *found = find(exchange, key);
    return found ? found->value : NULL;
}

void pro__http_free_attachments(pro_http_exchange *self) {
    for (const attachment *current = self->attachments; current; current = current->next)
        if (current->on_end)
            current->on_end(self, current->value);
    for (arena_block *next, *block = self->blocks; block; block = next) {
        next = block->next;
        pro_loop_free(self->loop, block, block->size);
    }
}
