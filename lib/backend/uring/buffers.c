/* Keeping the kernel supplied with pool buffers, so that a waiting receive holds none. */
#include "backend/uring/uring.h"

#include <sys/mman.h>

enum {
    FIRST_TARGET = 4, /* the kernel uses them in rotation, so few stay warmer */
    ENTRIES_MAX = 4096
};

static size_t ring_size(const uring_buffers *buffers) {
    return buffers->entries * sizeof(struct io_uring_buf);
}

bool pro__uring_buffers_open(uring *self) {
    uring_buffers *buffers = &self->buffers;
    /* The kernel cannot be asked to give one back, so half stay out for other uses. */
    uint32_t half = self->backend.config.pool->limit / 2;
    buffers->most = half < ENTRIES_MAX ? half : ENTRIES_MAX;
    for (buffers->entries = 1; buffers->entries < buffers->most;)
        buffers->entries *= 2;

    void *ring =
        mmap(NULL, ring_size(buffers), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (ring == MAP_FAILED)
        return false;
    buffers->ring = ring;
    struct io_uring_buf_reg registration = {
        .ring_addr = (uintptr_t)ring, .ring_entries = buffers->entries, .bgid = URING_BUFFER_GROUP};
    return io_uring_register_buf_ring(&self->ring, &registration, 0) == 0;
}

void pro__uring_buffers_close(uring *self) {
    if (self->buffers.ring)
        munmap(self->buffers.ring, ring_size(&self->buffers));
    self->backend.config.pool->with_kernel = 0;
}

void pro__uring_buffers_refill(uring *self) {
    uring_buffers *buffers = &self->buffers;
    buffer_pool *pool = self->backend.config.pool;
    if (buffers->ran_out) {
        uint32_t doubled = buffers->target ? buffers->target * 2 : FIRST_TARGET;
        buffers->target = doubled < buffers->most ? doubled : buffers->most;
        buffers->ran_out = false;
    }
    int added = 0;
    for (pool_buffer *buffer;
         pool->with_kernel < buffers->target && (buffer = pro__pool_take(pool));
         pool->with_kernel++)
        io_uring_buf_ring_add(buffers->ring, buffer->bytes, (unsigned)pool->buffer_size,
                              (unsigned short)buffer->id, (int)buffers->entries - 1, added++);
    if (added)
        io_uring_buf_ring_advance(buffers->ring, added);
}

pool_buffer *pro__uring_buffers_claim(uring *self, unsigned completion_flags) {
    if (!(completion_flags & IORING_CQE_F_BUFFER))
        return NULL;
    buffer_pool *pool = self->backend.config.pool;
    pool->with_kernel--;
    return pool->by_id[completion_flags >> IORING_CQE_BUFFER_SHIFT];
}
