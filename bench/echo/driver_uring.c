/* The cheapest client: registered files, multishot receives, and sends that report only failure. */
#include "driver.h"
#include "peers/ring.h"

#include <errno.h>
#include <stdlib.h>

#define SEND_FAILED UINT64_MAX /* any other tag is the number of a receiving connection */

enum {
    WAIT_NS = 100000000
};

typedef struct uring_state {
    struct io_uring ring;
    buffer_ring buffers;
    bool ring_is_open, spin;
} uring_state;

static int open_driver(void **state, const int *sockets, const settings *options) {
    uring_state *self = *state = calloc(1, sizeof *self);
    int error = self ? ring_open(&self->ring) : -ENOMEM;
    if (error)
        return error;
    self->ring_is_open = true;
    self->spin = client_may_spin(options);
    error = io_uring_register_files(&self->ring, sockets, (unsigned)options->connections);
    if (!error)
        error = buffer_ring_open(&self->buffers, &self->ring, options->connections,
                                 options->message_size);
    for (int i = 0; !error && i < options->connections; i++)
        ring_receive_each(&self->ring, i, (uint64_t)i);
    return error;
}

static int send_message(void *state, int connection, const char *data, size_t size) {
    uring_state *self = state;
    struct io_uring_sqe *sqe = ring_next_sqe(&self->ring);
    io_uring_prep_send(sqe, connection, data, size, MSG_WAITALL | MSG_NOSIGNAL);
    sqe->flags = IOSQE_FIXED_FILE | IOSQE_CQE_SKIP_SUCCESS;
    sqe->user_data = SEND_FAILED;
    return 0;
}

static int complete(uring_state *self, echo_client *client, const struct io_uring_cqe *cqe) {
    if (cqe->user_data == SEND_FAILED)
        return cqe->res < 0 ? cqe->res : -EPIPE;
    int connection = (int)cqe->user_data;
    if (!(cqe->flags & IORING_CQE_F_MORE))
        ring_receive_each(&self->ring, connection, cqe->user_data);
    if (cqe->res < 0)
        return cqe->res == -ENOBUFS ? 0 : cqe->res;

    unsigned id = cqe->flags >> IORING_CQE_BUFFER_SHIFT;
    int error = echo_client_received(client, connection, buffer_ring_at(&self->buffers, id),
                                     (size_t)cqe->res);
    if (cqe->flags & IORING_CQE_F_BUFFER)
        buffer_ring_return(&self->buffers, id);
    return error;
}

static int turn(void *state, echo_client *client) {
    uring_state *self = state;
    struct io_uring_cqe *cqe;
    struct __kernel_timespec wait = {.tv_nsec = WAIT_NS};
    int entered = self->spin ? io_uring_submit_and_get_events(&self->ring)
                             : io_uring_submit_and_wait_timeout(&self->ring, &cqe, 1, &wait, NULL);
    if (entered < 0 && entered != -ETIME && entered != -EINTR)
        return entered;

    unsigned head;
    unsigned seen = 0;
    io_uring_for_each_cqe (&self->ring, head, cqe) {
        int error = complete(self, client, cqe);
        if (error)
            return error;
        seen++;
    }
    io_uring_cq_advance(&self->ring, seen);
    return 0;
}

static void close_driver(void *state) {
    uring_state *self = state;
    if (self->ring_is_open)
        io_uring_queue_exit(&self->ring);
    buffer_ring_close(&self->buffers);
    free(self);
}

const echo_driver *uring_driver(void) {
    static const echo_driver driver = {"io_uring", open_driver, send_message, turn, close_driver};
    struct io_uring trial;
    if (ring_open(&trial) != 0)
        return NULL;
    io_uring_queue_exit(&trial);
    return &driver;
}
