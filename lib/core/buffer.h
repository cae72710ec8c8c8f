/* Lending pool buffers, and holding back receivers that may not have one. */
#ifndef PROACTOR_CORE_BUFFER_H
#define PROACTOR_CORE_BUFFER_H

#include "core/op.h"

/* Counts a buffer that was filled from `receiver` against its share. */
void pro__buffer_lend(pool_buffer *buffer, pro_handle *receiver);

/* How many more buffers the handle may hold. */
static inline uint32_t buffer_share_left(const pro_handle *handle) {
    uint32_t share = handle->loop->options.buffers_per_handle;
    return handle->buffers_held < share ? share - handle->buffers_held : 0;
}

/* A starved op has its call described, and waits in line to make it. */
void pro__receiver_starve(op *self);
void pro__receiver_unstarve(op *self);

/* Lets starved ops make their calls, for as long as the pool can supply them. */
void pro__receivers_retry(pro_loop *loop);

#endif
