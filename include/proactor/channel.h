/* Bounded queues between the handlers, futures and fibers of one loop, or of several.
 *
 * Items have a fixed size and are copied. Senders and receivers are served in the order they came.
 * A send or receive that fails, is cancelled or times out has moved no item.
 */
#ifndef PROACTOR_CHANNEL_H
#define PROACTOR_CHANNEL_H

#include <proactor/request.h>

PRO_BEGIN_DECLS

typedef struct pro_channel pro_channel;

/* What a send does when the channel is full. */
typedef enum pro_channel_policy {
    PRO_CHANNEL_WAIT,
    PRO_CHANNEL_REFUSE,     /* it fails with PRO_EFULL */
    PRO_CHANNEL_DROP_OLDEST /* it succeeds; needs a capacity of at least 1 */
} pro_channel_policy;

/* Zero means the default in every field. */
typedef struct pro_channel_options {
    pro_channel_policy when_full;
    uint32_t reserved_flags;
    /* Frees what an item owns, if the item is dropped to make room or is still queued when the
     * channel is destroyed. It runs inside the call that drops the item and must not use the
     * channel. */
    void (*drop)(void *item, void *arg);
    void *drop_arg;
    uint64_t reserved[5];
} pro_channel_options;

/* Makes a channel for `capacity` items of `item_size` bytes. With a capacity of 0, a send needs a
 * waiting receiver. `options` may be NULL. On PRO_EINVAL or PRO_ENOMEM, `*channel` is NULL. */
PRO_API int pro_channel_create(pro_loop *loop, size_t item_size, size_t capacity,
                               const pro_channel_options *options, pro_channel **channel);

/* Like pro_channel_create, for a channel that any loop may wait on and any thread may use. `loop`
 * only supplies the allocator, and may be NULL. Destroy the channel once no thread will pass it to
 * another call or submit another request on it. `drop` runs on the thread that drops the item. */
PRO_API int pro_channel_create_shared(pro_loop *loop, size_t item_size, size_t capacity,
                                      const pro_channel_options *options, pro_channel **channel);

/* Fails waiting and later sends with PRO_ECLOSED. Receives get the queued items and then PRO_EOF.
 * It is idempotent. */
PRO_API void pro_channel_close(pro_channel *channel);

/* Drops the queued items, and closes and frees the channel, before or after the loop is destroyed.
 * Requests that were already submitted end safely. NULL is ignored. */
PRO_API void pro_channel_destroy(pro_channel *channel);

/* Completes once `*item`, which is borrowed until then, is queued or received. */
PRO_API pro_request pro_channel_send(pro_channel *channel, const void *item);

/* Completes with the oldest item in `*item`, or with PRO_EOF. */
PRO_API pro_request pro_channel_recv(pro_channel *channel, void *item);

/* Sends or receives without waiting. Where the request would wait, a send gives PRO_EFULL and a
 * receive PRO_EAGAIN. */
PRO_API int pro_channel_try_send(pro_channel *channel, const void *item);
PRO_API int pro_channel_try_recv(pro_channel *channel, void *item);

/* Performs exactly one of `cases`, which are channel sends and receives with no timeout or other
 * modifier. It picks the first in the array that is ready, or else the first to become ready. It
 * completes with that case's error and its index as `number`. The other cases move nothing. Put a
 * timeout on the select itself; when it is cancelled or times out, `number` is -1. The array is
 * copied on submission. It may mix shared channels with those of the loop. */
PRO_API pro_request pro_select(const pro_request *cases, size_t count);

/* How many items are queued, and how many have been dropped to make room. */
PRO_API size_t pro_channel_depth(const pro_channel *channel);
PRO_API uint64_t pro_channel_dropped(const pro_channel *channel);

PRO_END_DECLS

#endif
