/* Buffers lent from a loop's pool, so that an idle connection holds none.
 *
 * A received buffer has its full capacity, but counts against the pool's limit only for the pages
 * that hold data. Receives read less at a time as the pool fills. docs/buffers.md has the rules. */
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

/* Borrows an empty buffer of full size to fill and send. It counts in full against the pool's
 * limit, and is NULL if the pool has no room for that. */
PRO_API pro_buffer *pro_buffer_take(pro_loop *loop);

/* Returns a buffer to its pool, which wakes receivers that waited for one. NULL is ignored. */
PRO_API void pro_buffer_release(pro_buffer *buffer);

PRO_END_DECLS

#endif
