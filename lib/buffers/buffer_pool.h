/* The memory of a loop's buffer pool, and what each buffer is charged against its limit. Who may
 * have a buffer, and when, is decided in lending.c.
 *
 * By default a buffer is a mapping of its own. It always has its full capacity, and is charged for
 * the pages that have been touched. A buffer from the program's allocator is charged its capacity.
 */
#ifndef PROACTOR_BUFFERS_BUFFER_POOL_H
#define PROACTOR_BUFFERS_BUFFER_POOL_H

#include "base/poison.h"
#include "core/loop.h"

/* A mapped buffer's record is not in the mapping, so that passing it on touches none of its pages.
 */
typedef struct pool_buffer {
    _Alignas(16) pro_buffer lent;
    pro_loop *loop;
    char *bytes;
    struct pool_buffer *next_idle;
    pro_handle *receiver; /* the handle whose share it counts against, or NULL */
    uint32_t capacity;    /* the holder could overwrite the one in `lent` */
    uint32_t resident;    /* how much of it may be in memory */
    uint32_t room;        /* how many of its bytes that covers */
    uint32_t charge;      /* while it is lent: `resident`, or more if it may be about to grow */
    uint16_t share_cost;  /* what it adds to the `share_used` of its receiver */
    bool in_send;
} pool_buffer;

_Static_assert(offsetof(pool_buffer, loop) == offsetof(loop_buffer, loop), "the core finds it");

typedef struct buffer_pool {
    pool_buffer *idle; /* a stack, so that the warmest is used next */
    size_t lent_bytes;
    size_t idle_bytes;
    size_t limit;
    size_t pressure_begins; /* until `lent_bytes` reaches this, reads have their full size */
    size_t buffer_size;
    size_t page_size;
    uint32_t count;
    uint32_t idle_count;
    uint32_t unused_count; /* the fewest that have been idle since the last trim */
    bool maps;             /* buffers are mappings, not blocks from `allocator` */
    bool charges_pages;
    bool out_of_memory; /* growing failed, and no buffer has come back since */
    const pro_allocator *allocator;
} buffer_pool;

/* With `fixed_size`, every receive gets a whole buffer and is charged for it. */
void pro__buffer_pool_init(buffer_pool *pool, const pro_loop_options *options,
                           const pro_allocator *allocator, bool fixed_size);

/* Frees the idle buffers, which must be all of them. */
void pro__buffer_pool_destroy(buffer_pool *pool);

/* Frees the buffers that nobody has needed since the last call. */
void pro__buffer_pool_trim(buffer_pool *pool);

/* The charge that a read of a stream may add now. It shrinks as the pool fills. */
size_t pro__buffer_pool_read_limit(const buffer_pool *pool);

/* Whether a buffer that is charged `charge` can be had. */
static inline bool buffer_pool_can_lend(const buffer_pool *pool, size_t charge) {
    return pool->lent_bytes + charge <= pool->limit && !(pool->out_of_memory && pool->lent_bytes);
}

/* Sees to it that the top idle buffer suits `charge` and fits the limit. False if it cannot. */
bool pro__buffer_pool_prepare(buffer_pool *pool, size_t charge);

static inline pool_buffer *buffer_pool_remove_idle(buffer_pool *pool, pool_buffer **place) {
    pool_buffer *buffer = *place;
    *place = buffer->next_idle;
    pool->idle_bytes -= buffer->resident;
    if (--pool->idle_count < pool->unused_count)
        pool->unused_count = pool->idle_count;
    return buffer;
}

/* An empty buffer, charged `charge` or more: the read limit, or `buffer_size`. NULL if there is
 * none. */
static inline pool_buffer *buffer_pool_take(buffer_pool *pool, size_t charge) {
    bool is_ready = pool->idle && pool->idle->capacity == charge &&
                    pool->lent_bytes + pool->idle_bytes + charge <= pool->limit;
    if (UNLIKELY(!is_ready) && !pro__buffer_pool_prepare(pool, charge))
        return NULL;
    pool_buffer *buffer = buffer_pool_remove_idle(pool, &pool->idle);
    buffer->charge = charge > buffer->resident ? (uint32_t)charge : buffer->resident;
    pool->lent_bytes += buffer->charge;
    UNPOISON(buffer->bytes, buffer->capacity);
    buffer->lent = (pro_buffer){.data = buffer->bytes, .capacity = buffer->capacity};
    return buffer;
}

/* How many bytes can be put in a buffer within a charge of `charge`. */
static inline size_t buffer_pool_room_within(const buffer_pool *pool, const pool_buffer *buffer,
                                             size_t charge) {
    if (charge >= buffer->capacity)
        return buffer->capacity;
    return charge - ((uintptr_t)buffer->bytes & (pool->page_size - 1));
}

/* Makes `resident` cover `size` bytes. If the pool is filling, it gives back the pages beyond. */
void pro__buffer_pool_fit(buffer_pool *pool, pool_buffer *buffer, size_t size);

/* Charges a lent buffer anew, once only its first `size` bytes are known to matter. */
static inline void buffer_pool_recharge(buffer_pool *pool, pool_buffer *buffer, size_t size) {
    if (UNLIKELY(size > buffer->room || pool->lent_bytes > pool->pressure_begins))
        pro__buffer_pool_fit(pool, buffer, size);
    pool->lent_bytes = pool->lent_bytes - buffer->charge + buffer->resident;
    buffer->charge = buffer->resident;
}

static inline void buffer_pool_give(buffer_pool *pool, pool_buffer *buffer) {
    POISON(buffer->bytes, buffer->capacity);
    pool->lent_bytes -= buffer->charge;
    pool->idle_bytes += buffer->resident;
    buffer->next_idle = pool->idle;
    pool->idle = buffer;
    pool->idle_count++;
    pool->out_of_memory = false;
}

#endif
