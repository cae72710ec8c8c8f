/* Reusing connections to one service.
 *
 * A pool belongs to one loop, as its connections do. It connects when a request finds nothing idle,
 * and serves requests in the order they came. It closes an idle connection that expires, that the
 * peer closes, or on which the peer sends anything.
 */
#ifndef PROACTOR_CONNECTION_POOL_H
#define PROACTOR_CONNECTION_POOL_H

#include <proactor/pool.h>

PRO_BEGIN_DECLS

typedef struct pro_connection_pool pro_connection_pool;

/* A connection that is borrowed from a pool. Only the library allocates this struct. */
typedef struct pro_connection {
    pro_handle *handle; /* the pool's reference */
    /* For the program: state that stays with the connection, such as a pro_reader. Both are NULL in
     * a new connection. `destroy` gets `data` once the pool has closed the connection. */
    void *data;
    void (*destroy)(void *data);
    bool reused; /* it has been borrowed before */
} pro_connection;

/* Returns a request that completes with a new `handle`: pro_connect_host, say, or a pro_fiber_run
 * that also starts TLS and logs in. It is called like a handler, in the empty context. The request
 * is submitted after it returns, so that must not point to its local variables. */
typedef pro_request pro_connect_fn(void *arg);

/* Zero means the default in every field. A time may be PRO_FOREVER. */
typedef struct pro_connection_pool_options {
    uint32_t limit; /* connections: borrowed, idle or being made; default: 16 */
    /* Requests that may wait for somebody else's connection. More fail with PRO_EFULL.
     * PRO_POOL_NO_QUEUE means none. Default: 1,024. */
    uint32_t queue_limit;
    pro_time connect_timeout; /* default: 10 s */
    pro_time idle_timeout;    /* default: 60 s */

    /* After `failure_limit` failures in a row, of connects or of borrowed connections, the service
     * counts as down, and requests fail at once with the last such error. After `down_time`, one
     * request tries it again. Defaults: 5 and 1 s. A limit of UINT32_MAX turns this off. */
    pro_time down_time;
    uint32_t failure_limit;
    uint32_t reserved_flags;

    /* Gets `arg` once the pool is destroyed and its connects and connections have ended. */
    void (*destroy)(void *arg);
    uint64_t reserved[6];
} pro_connection_pool_options;

/* Makes an empty pool. `options` may be NULL. On PRO_EINVAL or PRO_ENOMEM, `*pool` is NULL and
 * `destroy` is not called. A pool does not keep its loop running. */
PRO_API int pro_connection_pool_create(pro_loop *loop, pro_connect_fn *connect, void *arg,
                                       const pro_connection_pool_options *options,
                                       pro_connection_pool **pool);

/* Fails waiting requests with PRO_ECLOSED, cancels connects and closes idle connections, before or
 * after the loop is destroyed. Borrowed connections keep working, and must still be released. NULL
 * is ignored. */
PRO_API void pro_connection_pool_destroy(pro_connection_pool *pool);

/* Completes with a `pointer` to a pro_connection, or with the error of a connect. Give it back
 * once: with pro_connection_release, or with pro_result_release, which closes it. A cancel or
 * deadline ends only the wait, and a connect that it began goes on for the next request. */
PRO_API pro_request pro_connection_acquire(pro_connection_pool *pool);

/* Gives a connection back. An `error` of 0 says that the exchange is complete and no op is in
 * flight, and the pool keeps the connection unless its handle was closed. Any other closes it, and
 * counts as a failure of the service, with two exceptions. One is PRO_ECANCELED. The other is a
 * reset or end of stream on a `reused` connection, which closes the idle ones too, since they are
 * probably as stale. NULL is ignored. */
PRO_API void pro_connection_release(pro_connection *connection, int error);

typedef struct pro_connection_pool_stats {
    /* Current values. */
    uint64_t borrowed;
    uint64_t idle;
    uint64_t connecting;
    uint64_t waiting; /* requests */

    /* Totals since the pool was created. */
    uint64_t connects; /* that succeeded */
    uint64_t failures;
    uint64_t expired;     /* idle connections that reached `idle_timeout` */
    uint64_t lost;        /* idle connections that the peer closed or wrote to */
    uint64_t refused;     /* requests that found the queue full */
    uint64_t failed_fast; /* requests that found the service down */

    int down; /* 0, or the error for which the service counts as down */
    uint32_t reserved_flags;
    uint64_t reserved[5];
} pro_connection_pool_stats;

/* Reads the pool's counters. */
PRO_API pro_connection_pool_stats pro_connection_pool_get_stats(const pro_connection_pool *pool);

PRO_END_DECLS

#endif
