/* Answers calls, each as soon as it is done. */
#ifndef RPC_SERVER_H
#define RPC_SERVER_H

#include "transport.h"

enum {
    RPC_CONNECTIONS_MAX = 256,
    RPC_SERVER_CALLS_MAX = 1024,    /* at once, over all connections */
    RPC_SERVER_BYTES_MAX = 64 << 20 /* in their bodies */
};

typedef struct rpc_invocation {
    const char *body; /* followed by a NUL */
    size_t body_size;
    uint64_t trace;
    pro_time deadline;
    pro_job *job; /* on a pool's thread, for pro_job_stopping; else NULL */
} rpc_invocation;

/* Returns an rpc_body, a success without a value, or an error. */
typedef pro_result rpc_method_fn(const rpc_invocation *call);

typedef struct rpc_method {
    const char *name;
    rpc_method_fn *function;
    /* Without a pool, the method runs in a fiber that is cancelled at the deadline. A pool should
     * use PRO_POOL_REFUSE, so that overload is reported. */
    pro_pool *pool;
} rpc_method;

/* It must stay valid until rpc_serve completes. Set the first two fields and zero the rest. */
typedef struct rpc_server {
    const rpc_method *methods; /* ends with a NULL name */
    pro_serve_options options; /* by default with RPC_CONNECTIONS_MAX */
    size_t calls;
    size_t bytes;
} rpc_server;

/* As pro_serve. */
pro_request rpc_serve(rpc_server *server, pro_handle *listener);

#endif
