/* Trying any request again, with exponential back-off, jitter and a budget. */
#ifndef PROACTOR_RETRY_H
#define PROACTOR_RETRY_H

#include <proactor/request.h>

PRO_BEGIN_DECLS

/* Limits retries to a share of all calls, so that they cannot multiply the load on a service that
 * is failing. Any number of loops may use one. */
typedef struct pro_retry_budget pro_retry_budget;

/* Makes a budget that holds at most `burst` retries, at least 1, and starts full. Each pro_retry
 * that uses it adds `percent` hundredths of a retry. `loop` only supplies the allocator, and may be
 * NULL. On PRO_EINVAL or PRO_ENOMEM, `*budget` is NULL. Any thread. */
PRO_API int pro_retry_budget_create(pro_loop *loop, uint32_t percent, uint32_t burst,
                                    pro_retry_budget **budget);

/* Frees the budget once the requests in flight are done with it. NULL is ignored. Any thread. */
PRO_API void pro_retry_budget_destroy(pro_retry_budget *budget);

/* Zero means the default in every field. */
typedef struct pro_retry_options {
    uint32_t attempts; /* the most, the first included; default: 4 */
    uint32_t reserved_flags;
    /* The back-off starts at `first_delay` and doubles up to `max_delay`. Each wait is a random
     * time between half the back-off and all of it. Defaults: 100 ms and 10 s. */
    pro_time first_delay;
    pro_time max_delay;
    /* Sees the result of each attempt, a success too, with the `arg` of pro_retry. Default: retries
     * the errors of pro_error_is_transient. */
    bool (*should_retry)(const pro_result *result, void *arg);
    pro_retry_budget *budget; /* default: none */
    uint64_t reserved[7];
} pro_retry_options;

/* Returns the request for attempt number `attempt`, counted from 0. It is called like a handler,
 * and the request is submitted after it returns, so that must not point to its local variables. A
 * timeout on the request limits that attempt alone. For several steps, return pro_fiber_run. */
typedef pro_request pro_attempt_fn(unsigned attempt, void *arg);

/* Makes attempts, one at a time, and completes with the result of the last. Earlier results are
 * released. It stops when a result needs no retry, when the attempts or the budget are used up, or
 * when the next wait would reach the deadline: its own, or that of the fiber, scope or combinator
 * that it runs under. A cancel or deadline cancels the attempt or wait that is in flight.
 * `options` may be NULL. An attempt that is a repeating request gives PRO_EINVAL.
 *
 * An attempt that failed may still have had its effect, so retry only what is safe to repeat. */
PRO_API pro_request pro_retry(pro_attempt_fn *function, void *arg,
                              const pro_retry_options *options);

/* Whether `error` means that a peer or the network failed, and may not the next time:
 * PRO_ECONNREFUSED, PRO_ECONNRESET, PRO_ECONNABORTED, PRO_EPIPE, PRO_ENOTCONN, PRO_EOF,
 * PRO_ETRUNCATED, PRO_ETIMEDOUT, PRO_EUNREACH, PRO_EADDRNOTAVAIL, PRO_ERESOLVER or PRO_EAGAIN. Any
 * thread. */
PRO_API bool pro_error_is_transient(int error);

PRO_END_DECLS

#endif
