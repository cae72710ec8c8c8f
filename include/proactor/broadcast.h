/* Sending each message to many connections, on any number of loops, while holding one copy.
 *
 * Any thread may call these functions, and any loop may submit these requests.
 */
#ifndef PROACTOR_BROADCAST_H
#define PROACTOR_BROADCAST_H

#include <proactor/payload.h>

PRO_BEGIN_DECLS

typedef struct pro_topic pro_topic;

/* Makes a topic. `loop` only supplies the allocator, and may be NULL. On PRO_EINVAL or PRO_ENOMEM,
 * `*topic` is NULL. */
PRO_API int pro_topic_create(pro_loop *loop, pro_topic **topic);

/* Fails waiting and later publishes, and later subscribes, with PRO_ECLOSED. Each subscription
 * succeeds once it has written what was published. It is idempotent. NULL is ignored. */
PRO_API void pro_topic_close(pro_topic *topic);

/* Closes the topic and frees it, before or after the loops are destroyed. Requests that were
 * already submitted end safely. NULL is ignored. */
PRO_API void pro_topic_destroy(pro_topic *topic);

/* Completes once `message` is queued for every current subscriber. They all get the messages in the
 * same order. It never waits for a subscriber, but does wait while a subscriber's loop is 32
 * messages or 128 KiB behind. A publish that fails has reached nobody. It always drops one
 * reference to `message`. */
PRO_API pro_request pro_publish(pro_topic *topic, pro_payload *message);

/* Publishes without waiting. Where the request would wait, it gives PRO_EFULL. The caller keeps its
 * reference to `message`. */
PRO_API int pro_try_publish(pro_topic *topic, pro_payload *message);

/* What happens to a subscriber whose backlog passes a limit. */
typedef enum pro_slow_policy {
    PRO_SLOW_DISCONNECT, /* its connection is reset, and the subscription fails with PRO_EFULL */
    PRO_SLOW_DROP_OLDEST /* it loses the oldest messages of the backlog, each one whole */
} pro_slow_policy;

/* The backlog is the messages that wait behind the subscription's write in flight. One message
 * alone never passes a limit. A loop takes up to 32 messages or 128 KiB at a time, so a lower limit
 * can hit a subscriber that keeps up. Zero means the default in every field. */
typedef struct pro_subscribe_options {
    size_t message_limit; /* default: 4,096 */
    size_t byte_limit;    /* default: 4 MiB */
    pro_slow_policy when_slow;
    uint32_t reserved_flags;
    uint64_t reserved[5];
} pro_subscribe_options;

/* Writes to `handle` every message that is published from now on, until the topic is closed, a
 * write fails or it is cancelled. Closing the handle cancels it. The program may read the handle
 * and write to it meanwhile, and its writes go between messages. `options` may be NULL.
 *
 * Once it has started, it completes with the `bytes` that it wrote and the `number` of messages
 * that it dropped. If it ends in the middle of a message, it resets the connection. */
PRO_API pro_request pro_subscribe(pro_topic *topic, pro_handle *handle,
                                  const pro_subscribe_options *options);

typedef struct pro_topic_stats {
    uint64_t subscribers; /* now. The rest are totals. */
    uint64_t published;
    uint64_t dropped;      /* messages, counted once for each subscriber that lost them */
    uint64_t disconnected; /* subscribers, under PRO_SLOW_DISCONNECT */
    uint64_t reserved[4];
} pro_topic_stats;

/* Reads the topic's counters. */
PRO_API pro_topic_stats pro_topic_get_stats(const pro_topic *topic);

PRO_END_DECLS

#endif
