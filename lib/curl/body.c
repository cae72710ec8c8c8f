#include "body.h"

#include <stdio.h>
#include <string.h>

/* A result's `destroy` gets only the pointer, so what it needs lies before the bytes. */
typedef struct block {
    pro_allocator allocator;
    size_t capacity; /* not counting the NUL */
    max_align_t bytes[];
} block;

static block *block_of(void *data) {
    return (block *)(void *)((char *)data - offsetof(block, bytes));
}

void pro__curl_body_free(void *data) {
    if (!data)
        return;
    block *freed = block_of(data);
    freed->allocator.release(freed->allocator.state, freed, sizeof *freed + freed->capacity + 1);
}

/* It grows with what has arrived, and never by what the peer has announced. */
static int reserve(body *self, size_t more) {
    if (more > self->limit - self->size)
        return PRO_ETOOLONG;
    size_t needed = self->size + more;
    if (self->data && needed <= block_of(self->data)->capacity)
        return 0;
    if (needed > SIZE_MAX / 4)
        return PRO_ENOMEM;
    size_t capacity = self->size < self->limit - needed ? needed + self->size : self->limit;
    block *larger =
        self->allocator->allocate(self->allocator->state, sizeof *larger + capacity + 1);
    if (!larger)
        return PRO_ENOMEM;
    larger->allocator = *self->allocator;
    larger->capacity = capacity;
    if (self->data)
        memcpy(larger->bytes, self->data, self->size);
    pro__curl_body_free(self->data);
    self->data = (char *)larger->bytes;
    return 0;
}

size_t pro__curl_body_write(char *data, size_t one, size_t size, void *arg) {
    body *self;
    memcpy((void *)&self, arg, sizeof(body *));
    if (self != arg)
        return fwrite(data, one, size, arg);
    if (!self->error)
        self->error = reserve(self, size);
    if (self->error)
        return 0;
    memcpy(self->data + self->size, data, size);
    self->size += size;
    return size;
}

pro_result pro__curl_body_take(body *self) {
    int error = reserve(self, 0); /* an empty body has no memory yet */
    if (error)
        return pro_result_of_error(error);
    self->data[self->size] = '\0';
    pro_result result = pro_result_of_pointer(self->data, pro__curl_body_free);
    self->data = NULL;
    return result;
}
