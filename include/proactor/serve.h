/* A server that runs a fiber for each connection. */
#ifndef PROACTOR_SERVE_H
#define PROACTOR_SERVE_H

#include <proactor/fiber.h>

PRO_BEGIN_DECLS

/* Serves one connection, and returns 0 or an error. `socket` is borrowed: it is released, and so
 * closed unless retained, once the fiber and its children have ended. */
typedef int pro_serve_fn(pro_handle *socket, void *arg);

/* Zero means the default in every field. */
typedef struct pro_serve_options {
    size_t connection_limit; /* more clients wait in the listener's backlog; no limit */
    size_t stack_size;       /* as in pro_fiber_options */
    pro_time grace;          /* how long a stop waits for connections; 5 s; negative: not at all */
    /* Gets each connection's error, other than PRO_EOF and the server's own cancel, with the
     * server's `arg`. PRO_ENOMEM means that a client was turned away. Default: the loop's hook. */
    pro_fiber_error_fn *on_error;
    uint64_t reserved[8];
} pro_serve_options;

/* Accepts connections and runs `function` for each, in a fiber that starts in the submitter's
 * context. The caller keeps its reference to `listener`. `options` may be NULL.
 *
 * Closing the listener or cancelling the request stops it gracefully: it stops accepting, waits up
 * to `grace` for every connection that it has accepted to end, and then cancels them. It completes
 * after the last one: with success if the listener was closed, else with the reason for the cancel
 * or the error that ended accepting. A cancel leaves the listener open, so a new server can take
 * over its backlog. */
PRO_API pro_request pro_serve(pro_handle *listener, pro_serve_fn *function, void *arg,
                              const pro_serve_options *options);

PRO_END_DECLS

#endif
