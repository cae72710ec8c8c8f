/* The I/O queue that a context carries. Here and in a request's `reserved`, a queue is its number
 * plus 1, so that 0 means none. */
#ifndef PROACTOR_CORE_CONTEXT_H
#define PROACTOR_CORE_CONTEXT_H

#include "core/loop.h"

uint32_t pro__context_queue(const pro_context *context);

/* A new reference to a context with the values of `base`, which may be NULL, and with `queue`.
 * NULL if there is no memory. */
pro_context *pro__context_with_queue(pro_loop *loop, const pro_context *base, uint32_t queue);

/* Releases such a context while its base is still held. If nothing else has kept it, the next one
 * reuses its memory. */
void pro__context_recycle(pro_loop *loop, pro_context *context);

void pro__context_free_spare(pro_loop *loop);

#endif
