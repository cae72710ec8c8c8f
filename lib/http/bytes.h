/* A growing run of bytes, which may start in storage that its owner provides. */
#ifndef PROACTOR_HTTP_BYTES_H
#define PROACTOR_HTTP_BYTES_H

#include <proactor/extend.h>

#include <string.h>

#define LITERAL_SIZE(literal) (sizeof(literal) - 1)

/* A zeroed one is empty. */
typedef struct bytes {
    char *data;
    size_t size;
    size_t capacity;
    bool allocated; /* `data` is from the loop */
} bytes;

#define BYTES_IN(array) ((bytes){.data = (char *)(array), .capacity = sizeof(array)})

bool pro__http_bytes_grow(pro_loop *loop, bytes *self, size_t more);

/* Makes room for `more` bytes, which may move the data. False if memory ran out. */
static inline bool bytes_reserve(pro_loop *loop, bytes *self, size_t more) {
    return more <= self->capacity - self->size || pro__http_bytes_grow(loop, self, more);
}

/* The bytes_put functions need room that was reserved. */
static inline void bytes_put(bytes *self, const void *data, size_t size) {
    if (size)
        memcpy(self->data + self->size, data, size);
    self->size += size;
}

#define BYTES_PUT_LITERAL(self, literal) bytes_put((self), (literal), LITERAL_SIZE(literal))

enum {
    NUMBER_SIZE_MAX = 20
};

static inline void bytes_put_number(bytes *self, uint64_t number, unsigned base) {
    size_t size = 1;
    for (uint64_t rest = number / base; rest; rest /= base)
        size++;
    for (size_t i = size; i--; number /= base)
        self->data[self->size + i] = "0123456789abcdef"[number % base];
    self->size += size;
}

static inline bool bytes_add(pro_loop *loop, bytes *self, const void *data, size_t size) {
    if (!bytes_reserve(loop, self, size))
        return false;
    bytes_put(self, data, size);
    return true;
}

static inline void bytes_free(pro_loop *loop, bytes *self) {
    if (self->allocated)
        pro_loop_free(loop, self->data, self->capacity);
    *self = (bytes){0};
}

static inline size_t smaller(size_t size, uint64_t limit) {
    return limit < size ? (size_t)limit : size;
}

/* `allocator`, or the default if that is NULL. */
pro_allocator pro__http_allocator(const pro_allocator *allocator);

#endif
