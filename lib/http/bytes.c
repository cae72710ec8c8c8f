#include "bytes.h"

enum {
    FIRST_CAPACITY = 1024
};

bool pro__http_bytes_grow(pro_loop *loop, bytes *self, size_t more) {
    if (more > SIZE_MAX / 4 - self->size)
        return false;
    size_t capacity = self->capacity ? 2 * self->capacity : FIRST_CAPACITY;
    if (capacity < self->size + more)
        capacity = self->size + more;
    bytes grown = {
        .data = pro_loop_allocate(loop, capacity), .capacity = capacity, .allocated = true};
    if (!grown.data)
        return false;
    bytes_put(&grown, self->data, self->size);
    bytes_free(loop, self);
    *self = grown;
    return true;
}

pro_allocator pro__http_allocator(const pro_allocator *allocator) {
    return *(allocator ? allocator : pro_loop_allocator(NULL));
}
