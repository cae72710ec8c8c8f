/* Memory that grows with the records, from the loop of the calling fiber. */
#ifndef WAL_BUFFER_H
#define WAL_BUFFER_H

#include <proactor/proactor.h>

#include <string.h>

/* All zeros is an empty one. */
typedef struct wal_buffer {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
} wal_buffer;

static inline void wal_buffer_free(const wal_buffer *buffer) {
    pro_loop_free(pro_fiber_loop(), buffer->bytes, buffer->capacity);
}

/* Makes room for `more` bytes after `size`. False, with nothing changed, if there is no memory. */
static inline bool wal_buffer_reserve(wal_buffer *buffer, size_t more) {
    if (buffer->size + more <= buffer->capacity)
        return true;
    size_t capacity = 2 * buffer->size + more;
    uint8_t *bytes = pro_loop_allocate(pro_fiber_loop(), capacity);
    if (!bytes)
        return false;
    if (buffer->size)
        memcpy(bytes, buffer->bytes, buffer->size);
    wal_buffer_free(buffer);
    *buffer = (wal_buffer){bytes, buffer->size, capacity};
    return true;
}

#endif
