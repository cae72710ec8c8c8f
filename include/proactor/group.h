/* One loop per core.
 *
 * A group is a set of loops, each on a thread of its own with all signals blocked. Its loops run,
 * with or without work, until it is drained or stopped. One that ends early leaves the others
 * serving. Any thread may call these functions unless they say otherwise; in a forked child they
 * give PRO_EFORKED or do nothing.
 */
#ifndef PROACTOR_GROUP_H
#define PROACTOR_GROUP_H

#include <proactor/inbox.h>
#include <proactor/loop.h>
#include <proactor/serve.h>
#include <proactor/socket.h>

PRO_BEGIN_DECLS

typedef struct pro_group pro_group;

/* The most loops in a group. More give PRO_EINVAL. */
#define PRO_GROUP_MAX 1024

/* In place of an index: the running loop with the lowest pro_group_load. Ties go round-robin. */
#define PRO_LEAST_LOADED SIZE_MAX

/* How many CPUs the caller may keep busy: those of its affinity mask, or its cgroup's quota rounded
 * up if that is less. At least 1. */
PRO_API size_t pro_cpu_count(void);

/* Zero means the default in every field. The hooks run on the thread of the loop in question. */
typedef struct pro_group_options {
    size_t size;                  /* the number of loops; default: pro_cpu_count() */
    const pro_loop_options *loop; /* Options for each loop. The group uses their allocator too. */

    /* Prepares one loop. Loops start one at a time, in order. It is not a handler, so it may use
     * pro_block_on, but not to wait for a later loop. An error fails pro_group_create, whose reason
     * is what the hook wrote to `why`, if anything. */
    int (*on_start)(pro_loop *loop, size_t index, void *arg, pro_reason *why);
    /* Called like a handler when a drain has closed the loop's listeners: the place to close idle
     * connections. The loop gets no new ones after it. */
    void (*on_drain)(pro_loop *loop, size_t index, void *arg);
    /* Called once a loop that started has been destroyed, with 0 or the error that ended it. */
    void (*on_end)(size_t index, int error, void *arg);
    void *arg;

    /* By default the allowed CPUs are divided among the loops, and each loop is pinned to its
     * share. This turns pinning off. */
    bool unpinned;
    uint8_t reserved_flags[7];
    uint64_t reserved[8];
} pro_group_options;

/* Starts a group, and returns once all its loops run. `options` and `why` may be NULL. On any error
 * the loops that had started have ended, `*group` is NULL and `why` says more. */
PRO_API int pro_group_create(pro_group **group, const pro_group_options *options, pro_reason *why);

/* The number of loops that the group was created with. */
PRO_API size_t pro_group_size(const pro_group *group);

/* The group of `loop` and its index there; NULL and SIZE_MAX if it has none. Call them on the
 * loop's thread. */
PRO_API pro_group *pro_group_of(pro_loop *loop);
PRO_API size_t pro_group_index(pro_loop *loop);

/* A loop's load: its foreground ops as of its last turn, plus the calls and connections that the
 * group has sent it since. */
PRO_API size_t pro_group_load(const pro_group *group, size_t index);

/* ---- Running things on a loop. `index` may be PRO_LEAST_LOADED. One that is out of range gives
 * PRO_EINVAL, and a loop that has ended gives PRO_ECLOSED. ---- */

/* pro_post to a loop of the group. */
PRO_API int pro_group_post(pro_group *group, size_t index, pro_post_fn *function, void *arg);

typedef pro_result pro_group_call_fn(pro_loop *loop, void *arg);

/* Calls `function` on a loop of the group, and completes with what that returns. Submit it on any
 * loop, in the group or not; pro_async makes it a future. It completes only once `function` has
 * returned, or was cancelled before its turn and will never run, so `arg` may be on a stack.
 *
 * An idle handle in the result moves to the submitter's loop. A buffer cannot: it is released, and
 * the request fails with PRO_EINVAL. `function` runs in the submitter's context. */
PRO_API pro_request pro_group_call(pro_group *group, size_t index, pro_group_call_fn *function,
                                   void *arg);

/* Like pro_group_call, but runs `function` in a fiber. A cancel or deadline cancels the fiber, and
 * the request completes once the fiber has ended. `options` may be NULL. */
PRO_API pro_request pro_group_fiber(pro_group *group, size_t index, pro_fiber_fn *function,
                                    void *arg, const pro_fiber_options *options);

/* ---- Spreading connections. ---- */

typedef enum pro_spread {
    PRO_SPREAD_DEFAULT,    /* PRO_SPREAD_REUSE_PORT where that works, else PRO_SPREAD_HAND_OFF */
    PRO_SPREAD_REUSE_PORT, /* a listener for each loop, and the kernel chooses; TCP only */
    PRO_SPREAD_HAND_OFF    /* one loop accepts, and hands each socket to the least loaded */
} pro_spread;

/* Zero means the default in every field. */
typedef struct pro_group_listen_options {
    /* An address that is in use gives PRO_EADDRINUSE with every `spread`. Set `reuse_port` here
     * only to share the port with other processes. */
    pro_socket_options socket;
    pro_spread spread;
    uint32_t reserved_flags;

    /* The rest is for pro_group_serve only, and as in pro_serve_options. */
    size_t connection_limit; /* for the whole group; each listener gets a share, rounded up */
    size_t stack_size;
    pro_fiber_error_fn *on_error;
    uint64_t reserved[8];
} pro_group_listen_options;

/* Receives a new connection on the thread of loop `index`, and owns the socket. */
typedef void pro_connection_fn(pro_handle *socket, size_t index, void *arg);

/* Listens on `address` until the group is drained or stopped, and gives each connection to
 * `function` on one of the loops. Clients can connect as soon as it returns. `bound`, unless NULL,
 * gets the address with the port that was picked. `options` may be NULL. If a loop ends early, its
 * listener moves to another loop. If accepting fails on every listener, the group drains for 5 s
 * and ends with that error. Gives PRO_ECLOSED once a drain or stop has begun. */
PRO_API int pro_group_listen(pro_group *group, const pro_address *address,
                             pro_connection_fn *function, void *arg,
                             const pro_group_listen_options *options, pro_address *bound);

/* Like pro_group_listen, with a fiber for each connection, as in pro_serve. */
PRO_API int pro_group_serve(pro_group *group, const pro_address *address, pro_serve_fn *function,
                            void *arg, const pro_group_listen_options *options, pro_address *bound);

/* pro_group_listen and pro_group_serve for a listener that exists already, such as one from
 * pro_socket_inherit. Call them on the thread of its loop. The group accepts on a duplicate of the
 * descriptor, so the caller keeps `listener`, and may release it or pass it to another process.
 *
 * A drain closes only that duplicate and serves every client that the group has accepted. The rest
 * stay in the backlog for whoever else has the socket. A listener that others accept on too must be
 * non-blocking, as the library's own are; one adopted with PRO_ADOPT_NONBLOCK now stays so.
 *
 * Connections are spread by PRO_SPREAD_HAND_OFF, and PRO_SPREAD_REUSE_PORT gives PRO_ENOTSUP. The
 * `socket` options are ignored: use pro_socket_set on the listener. Gives PRO_EBUSY if a cancelled
 * pro_accept_each has left a client in the handle. */
PRO_API int pro_group_listen_from(pro_group *group, pro_handle *listener,
                                  pro_connection_fn *function, void *arg,
                                  const pro_group_listen_options *options);
PRO_API int pro_group_serve_from(pro_group *group, pro_handle *listener, pro_serve_fn *function,
                                 void *arg, const pro_group_listen_options *options);

/* ---- Ending. A loop ends by being destroyed, on its own thread, which cancels its ops. ---- */

/* Begins a graceful shutdown, and returns at once. The group's listeners close and `on_drain` is
 * called. All loops keep running, and can call each other, until none has a foreground op left or
 * `grace`, which may be PRO_FOREVER, has passed. Later calls do nothing. */
PRO_API void pro_group_drain(pro_group *group, pro_time grace);

/* Ends every loop after its current turn, even during a drain. Returns at once. */
PRO_API void pro_group_stop(pro_group *group);

/* Ends only `loop`, after its current turn, with `error`. pro_loop_stop does so without an error.
 * On the loop's thread. Does nothing to a loop that is in no group. */
PRO_API void pro_group_fail(pro_loop *loop, int error);

/* Completes once a drain or stop has begun, or every loop has ended. On any loop. */
PRO_API pro_request pro_group_draining(pro_group *group);

/* Completes once every loop has ended: with the first error that ended one, else with PRO_ETIMEDOUT
 * if a drain ran out of time, else with success. On a loop of the group it gives PRO_EDEADLOCK. */
PRO_API pro_request pro_group_wait(pro_group *group);

/* Blocks until every loop has ended, and returns what pro_group_wait would complete with. */
PRO_API int pro_group_join(pro_group *group);

/* Stops the group, waits for its threads and frees it. Requests on it that have started still
 * complete. Returns 0, or PRO_EDEADLOCK on one of its threads. NULL is ignored. */
PRO_API int pro_group_destroy(pro_group *group);

PRO_END_DECLS

#endif
