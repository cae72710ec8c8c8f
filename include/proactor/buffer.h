/* Buffers borrowed from a loop's buffer pool. An idle connection holds none.
 *
 * A received buffer has its full capacity, but only the pages that hold data count against the
 * pool's limit. Receives read less at a time as the pool fills. docs/buffers.md has the rules. */
#ifndef PROACTOR_BUFFER_H
#define PROACTOR_BUFFER_H

#include <proactor/types.h>

PRO_BEGIN_DECLS

/* The holder may change the bytes, move `data` forward and set `size`, within `capacity` bytes of
 * where `data` first pointed. Only the library allocates this struct, so pass it by pointer and
 * never copy it. */
struct pro_buffer {
    char *data;
    size_t size;
    size_t capacity;
};

/* Borrows an empty buffer to fill and send. Its whole capacity counts against the pool's limit.
 * Returns NULL if the pool has no room for it. */
PRO_API pro_buffer *pro_buffer_take(pro_loop *loop);

/* Returns a buffer to its pool, and wakes receives that were waiting for one. NULL is ignored. */
PRO_API void pro_buffer_release(pro_buffer *buffer);

PRO_END_DECLS

#endif
