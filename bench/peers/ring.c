#include "ring.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SUBMISSIONS = 4096,
    COMPLETIONS = 32768,
    CACHE_LINE = 64,
    MIN_BUFFER_SIZE = 2048
};

int ring_open(struct io_uring *ring) {
    struct io_uring_params params = {.cq_entries = COMPLETIONS,
                                     .flags = IORING_SETUP_SINGLE_ISSUER |
                                              IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_SUBMIT_ALL |
                                              IORING_SETUP_CQSIZE};
    int error = io_uring_queue_init_params(SUBMISSIONS, ring, &params);
    if (!error) /* a thread has 16 places; past them the ring works unregistered */
        io_uring_register_ring_fd(ring);
    return error;
}

unsigned ring_buffer_size(int message_size) {
    return 2 * message_size > MIN_BUFFER_SIZE ? 2 * (unsigned)message_size : MIN_BUFFER_SIZE;
}

int buffer_ring_open(buffer_ring *self, struct io_uring *ring, int connections, int message_size) {
    /* Buffers are used in rotation, so more than the load needs would only miss the cache. */
    self->count = 8;
    while (self->count < 2 * (unsigned)connections && self->count < MAX_BUFFERS)
        self->count *= 2;
    self->size = ring_buffer_size(message_size);
    self->stride = self->size + CACHE_LINE; /* so that their first lines fall in different sets */

    size_t entries_size = self->count * sizeof(struct io_uring_buf);
    void *block;
    if (posix_memalign(&block, (size_t)getpagesize(),
                       entries_size + (size_t)self->count * self->stride) != 0)
        return -ENOMEM;
    self->entries = memset(block, 0, entries_size);
    self->memory = (char *)block + entries_size;
    for (unsigned id = 0; id < self->count; id++)
        buffer_ring_return(self, id);

    struct io_uring_buf_reg registration = {
        .ring_addr = (uintptr_t)block, .ring_entries = self->count, .bgid = BUFFER_GROUP};
    return io_uring_register_buf_ring(ring, &registration, 0);
}

void buffer_ring_close(buffer_ring *self) {
    free(self->entries);
}
