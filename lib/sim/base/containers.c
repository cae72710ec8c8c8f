#include "sim/base/containers.h"

#include <stdio.h>

void pro__sim_out_of_memory(void) {
    (void)fputs("libproactor-sim: out of memory\n", stderr);
    abort();
}

static void *checked(void *memory) {
    if (!memory)
        pro__sim_out_of_memory();
    return memory;
}

void *pro__sim_allocate(size_t size) {
    return checked(calloc(1, size ? size : 1));
}

char *pro__sim_copy_text(const char *text) {
    return checked(strdup(text));
}

void *pro__sim_array_open(void *items, size_t *count, size_t *capacity, size_t item_size,
                          size_t index) {
    if (*count == *capacity) {
        *capacity = *capacity ? *capacity * 2 : 4;
        items = checked(realloc(items, *capacity * item_size));
    }
    char *gap = (char *)items + index * item_size;
    if (index < *count)
        memmove(gap + item_size, gap, (*count - index) * item_size);
    ++*count;
    return items;
}

void pro__sim_array_close(void *items, size_t *count, size_t item_size, size_t index) {
    char *gap = (char *)items + index * item_size;
    memmove(gap, gap + item_size, (--*count - index) * item_size);
}

void pro__sim_queue_append(byte_queue *queue, const void *data, size_t size) {
    if (!size)
        return;
    size_t needed = queue->size + size + 1;
    if (queue->start + needed > queue->capacity) {
        if (needed * 2 > queue->capacity) {
            queue->capacity = needed * 2;
            queue->memory = checked(realloc(queue->memory, queue->capacity));
        }
        memmove(queue->memory, queue->memory + queue->start, queue->size);
        queue->start = 0;
    }
    char *end = queue->memory + queue->start + queue->size;
    memcpy(end, data, size);
    end[size] = '\0';
    queue->size += size;
}

void pro__sim_queue_drop(byte_queue *queue, size_t size) {
    queue->start += size;
    queue->size -= size;
}

void pro__sim_queue_free(byte_queue *queue) {
    free(queue->memory);
    *queue = (byte_queue){0};
}
