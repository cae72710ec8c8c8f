/* Servers: a fiber for each connection, and the start-up of a program that listens on one address.
 */
#ifndef PROACTOR_SERVE_H
#define PROACTOR_SERVE_H

#include <proactor/fiber.h>
#include <proactor/loop.h>
#include <proactor/signal.h>
#include <proactor/socket.h>

PRO_BEGIN_DECLS

/* Serves one connection, and returns 0 or an error. `socket` is borrowed. The server releases it
 * once the fiber and its children have ended, which closes it unless the program retained it. */
typedef int pro_serve_fn(pro_handle *socket, void *arg);

/* Zero means the default in every field. */
typedef struct pro_serve_options {
    /* The most connections at once. Further clients wait in the listener's backlog. Default: no
     * limit. */
    size_t connection_limit;
    size_t stack_size; /* of each connection's fiber, as in pro_fiber_options */
    /* How long a stopping server waits for its connections to end before it cancels them. A
     * negative value cancels them at once. Default: 5 s. */
    pro_time grace;
    /* Called with the server's `arg` when a connection ends with an error, other than PRO_EOF or a
     * cancel by the server. PRO_ENOMEM means that a client was dropped for lack of memory. Default:
     * the loop's hook for unseen errors. */
    pro_fiber_error_fn *on_error;
    uint64_t reserved[8];
} pro_serve_options;

/* Accepts connections and runs `function` for each, in a fiber that starts in the submitter's
 * context. The caller keeps its reference to `listener`. `options` may be NULL.
 *
 * To stop the server, close the listener or cancel the request. The server stops accepting, waits
 * up to `grace` for its connections to end, and cancels those that remain. The request completes
 * after the last connection has ended. It succeeds if the listener was closed; otherwise its error
 * is the reason for the cancel, or the error that ended accepting. A cancel leaves the listener
 * open, so a new server can take over its backlog. */
PRO_API pro_request pro_serve(pro_handle *listener, pro_serve_fn *function, void *arg,
                              const pro_serve_options *options);

/* The body of a server. It is not a handler or a fiber: it runs `loop` itself, with pro_block_on or
 * pro_loop_run, and returns once `listener` is closed or serving has failed. `address` is the
 * listener's address as text, with the port that was picked. All three are borrowed until it
 * returns. A value in its result is released. */
typedef pro_result pro_run_server_fn(pro_loop *loop, pro_handle *listener, const char *address,
                                     void *arg);

/* Zero means the default in every field. */
typedef struct pro_run_server_options {
    const pro_loop_options *loop; /* for pro_loop_create */
    pro_socket_options socket;    /* for pro_listen */
    /* Signals that stop the server, such as PRO_SIGINT | PRO_SIGTERM. The first to arrive closes
     * the listener, which stops a pro_serve gracefully and ends any accept. They are caught from
     * before the server's function is called until that first one, so a second has its usual
     * effect. Default: no signal is caught. */
    unsigned stop_signals;
    uint32_t reserved_flags;
    uint64_t reserved[8];
} pro_run_server_options;

/* Creates a loop, listens on `address`, calls `function` on the calling thread, and then destroys
 * the loop, which cancels any op that is still in flight. `address` is either a port alone, such as
 * "8080", which listens on 127.0.0.1, or any form that pro_address_parse reads. Port 0 picks a free
 * port. `options` and `why` may be NULL.
 *
 * Returns 0 if `function` succeeds, or if it returns PRO_ECANCELED or PRO_ECLOSED after a stop
 * signal. Otherwise it returns the error of the step that failed, and `why` names the step and the
 * cause. An `address` that is NULL or malformed gives PRO_EADDRESS before anything is created. */
PRO_API int pro_run_server(const char *address, pro_run_server_fn *function, void *arg,
                           const pro_run_server_options *options, pro_reason *why);

PRO_END_DECLS

#endif
