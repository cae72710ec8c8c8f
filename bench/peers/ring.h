/* A tuned ring and a ring of provided buffers, for the liburing peers and the load client. Both use
 * only what liburing 2.3 has. Functions that return int give 0 or a negative errno. */
#ifndef BENCH_RING_H
#define BENCH_RING_H

#include <liburing.h>

enum {
    BUFFER_GROUP = 0,
    MAX_BUFFERS = 32768
};

typedef struct buffer_ring {
    struct io_uring_buf_ring *entries;
    char *memory;
    unsigned count, size, stride;
} buffer_ring;

/* Needs Linux 6.1, for DEFER_TASKRUN. */
int ring_open(struct io_uring *ring);

/* Twice the message, so that a whole one is a short receive, which needs no second try. */
unsigned ring_buffer_size(int message_size);

/* Registers two buffers or more for each connection, as BUFFER_GROUP. */
int buffer_ring_open(buffer_ring *self, struct io_uring *ring, int connections, int message_size);

/* Call after the ring has been closed. */
void buffer_ring_close(buffer_ring *self);

static inline struct io_uring_sqe *ring_next_sqe(struct io_uring *ring) {
    struct io_uring_sqe *sqe;
    while (!(sqe = io_uring_get_sqe(ring)))
        io_uring_submit(ring);
    return sqe;
}

/* `slot` is a registered file. */
static inline void ring_receive_each(struct io_uring *ring, int slot, uint64_t tag) {
    struct io_uring_sqe *sqe = ring_next_sqe(ring);
    io_uring_prep_recv_multishot(sqe, slot, NULL, 0, 0);
    sqe->flags = IOSQE_FIXED_FILE | IOSQE_BUFFER_SELECT;
    sqe->buf_group = BUFFER_GROUP;
    sqe->user_data = tag;
}

static inline char *buffer_ring_at(const buffer_ring *self, unsigned id) {
    return self->memory + (size_t)id * self->stride;
}

static inline void buffer_ring_return(buffer_ring *self, unsigned id) {
    io_uring_buf_ring_add(self->entries, buffer_ring_at(self, id), self->size, (unsigned short)id,
                          (int)self->count - 1, 0);
    io_uring_buf_ring_advance(self->entries, 1);
}

#endif
