/* Lending pool buffers, and holding back receives that may not have one. */
#ifndef PROACTOR_BUFFERS_LENDING_H
#define PROACTOR_BUFFERS_LENDING_H

#include "buffers/buffer_pool.h"
#include "core/op.h"

/* A share that is not a count of buffers is counted in these. */
#define SHARE_UNIT 4096

/* Why a receive may not have a buffer. Each reason but the last has a list of those that wait. */
typedef enum buffer_wait {
    WAIT_NONE,
    WAIT_FOR_POOL,      /* there is no room for one */
    WAIT_WHILE_HOLDING, /* its handle holds some, and what is left is kept for others */
    WAIT_WHILE_SENDING, /* some of its handle's are in sends, and the pool is filling */
    WAIT_FOR_SHARE,     /* its handle holds its whole share */
    WAIT_LISTS = WAIT_FOR_SHARE - 1
} buffer_wait;

typedef struct loop_buffers {
    buffer_pool pool;
    size_t share; /* of one handle: in buffers if `counts_buffers`, and otherwise in SHARE_UNITs */
    bool counts_buffers;
    list waiting[WAIT_LISTS];
    wheel_timer trim;
    pro_loop *loop;
} loop_buffers;

static inline pool_buffer *buffer_of(pro_buffer *lent) {
    return CONTAINER_OF(lent, pool_buffer, lent);
}

/* `given` is the options as the program gave them, with 0 for what it left to the library. */
void pro__buffers_init(pro_loop *loop, const pro_loop_options *given);

/* Gives a CALL_POOLED read its memory, or says why not: -ENOBUFS, or -ECANCELED if it is paused. */
int pro__buffer_attach(backend_call *call);

/* Takes that memory back from a read that has put nothing in it. */
void pro__buffer_detach(backend_call *call);

/* Takes the buffer from a read that has put `size` bytes in it, and counts it against the share of
 * the op's handle. */
static inline pro_buffer *buffer_filled(op *self, size_t size) {
    pro_loop *loop = self->loop;
    pro_handle *receiver = self->request.handle;
    pool_buffer *buffer = buffer_of(self->buffer);
    self->buffer = NULL;
    buffer_pool_recharge(&loop->buffers->pool, buffer, size);
    buffer->lent.size = size;
    buffer->loop = loop;
    buffer->receiver = receiver;
    buffer->share_cost = loop->buffers->counts_buffers ? 1 : buffer->charge / SHARE_UNIT;
    receiver->share_used += buffer->share_cost;
    receiver->library_refs++;
    return &buffer->lent;
}

/* Notes that a send has taken over the buffer, whose contents end at `end`. The program may have
 * put more in it than it received, or less than it was charged for. */
static inline void buffer_sending(pool_buffer *buffer, size_t end) {
    buffer_pool *pool = &buffer->loop->buffers->pool;
    if (UNLIKELY(end > buffer->room || pool->lent_bytes > pool->pressure_begins))
        buffer_pool_recharge(pool, buffer, end);
    buffer->in_send = true;
    if (buffer->receiver)
        buffer->receiver->buffers_in_send++;
}

/* Has a receive whose call is described wait until it may have a buffer, and make the call then. */
void pro__receive_wait(op *self);
void pro__receive_stop_waiting(op *self);

/* Whether any waiting receive may have a buffer now. */
bool pro__receives_can_resume(const pro_loop *loop);

/* Lets some of those make their calls. */
void pro__receives_resume(pro_loop *loop);

#endif
