/* Buffers lent from a loop's pool, so that an idle connection holds none. */
#ifndef PROACTOR_BUFFER_H
#define PROACTOR_BUFFER_H

#include <proactor/types.h>

PRO_BEGIN_DECLS

/* The holder may change the bytes, move `data` forward and set `size`, within `capacity` bytes of
 * where `data` first pointed. Only the library makes one: pass on its address, never a copy. */
struct pro_buffer {
    char *data;
    size_t size;
    size_t capacity;
};

/* Borrows an empty buffer to fill and send. NULL if the pool is at its limit. Once there have been
 * receives, io_uring keeps up to half of the pool for them. */
PRO_API pro_buffer *pro_buffer_take(pro_loop *loop);

/* Returns a buffer to its pool, which wakes receivers that waited for one. NULL is ignored. */
PRO_API void pro_buffer_release(pro_buffer *buffer);

PRO_END_DECLS

#endif
