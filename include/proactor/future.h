/* Futures and promises.
 *
 * A future is reference-counted, belongs to one loop and settles once. It owns its result until
 * someone takes it. Dropping it cancels nothing: an unclaimed value is released, and an error that
 * nobody saw goes to the loop's hook. No function here returns NULL: without memory, the future
 * fails with PRO_ENOMEM.
 *
 * Callbacks run on the loop's thread, in the order they were added, in the context (context.h) in
 * which they were added, and not inside the call that adds them or settles the future. Destroying
 * a loop settles all its futures; afterwards they can still be peeked at, taken and released.
 */
#ifndef PROACTOR_FUTURE_H
#define PROACTOR_FUTURE_H

#include <proactor/request.h>

PRO_BEGIN_DECLS

typedef struct pro_future pro_future;

/* Submits `request` and returns the future of its result. A repeating request gives PRO_EINVAL. */
PRO_API pro_future *pro_async(pro_loop *loop, pro_request request);

/* A future that has already settled with `result`, which it takes over. */
PRO_API pro_future *pro_future_ready(pro_loop *loop, pro_result result);

/* A future that settles with `result` after `delay`. If it is cancelled, `result` is released. */
PRO_API pro_future *pro_future_delayed(pro_loop *loop, pro_time delay, pro_result result);

/* A new future comes with one reference. Release ignores NULL. */
PRO_API pro_future *pro_future_retain(pro_future *future);
PRO_API void pro_future_release(pro_future *future);

/* Cancels what the future is waiting for, up its chain. It settles when that has ended, and a
 * result that beat the cancel still reaches the steps that were waiting for it. A future that such
 * a step returns is cancelled at once and its own pro_then and pro_recover steps are skipped, which
 * ends a loop. Does nothing to a settled future. */
PRO_API void pro_future_cancel(pro_future *future);

/* Whether it has its result. */
PRO_API bool pro_future_is_settled(const pro_future *future);

/* The result, whose value stays the future's. PRO_EAGAIN until it settles. */
PRO_API pro_result pro_future_peek(pro_future *future);

/* The result, whose value becomes the caller's. A handle, buffer or pointer with a `destroy` can be
 * taken once, and later takers get PRO_ETAKEN; anything else is copied. PRO_EAGAIN until it
 * settles. Waits and steps take the result in the same way. */
PRO_API pro_result pro_future_take(pro_future *future);

/* Receives the result of a future, whose value stays the future's. */
typedef void pro_listener_fn(pro_future *future, pro_result result, void *arg);

/* Has `listener` called once the future has settled. The caller keeps its reference. Returns 0,
 * PRO_ENOMEM, or PRO_ECLOSED if the loop is gone. */
PRO_API int pro_future_listen(pro_future *future, pro_listener_fn *listener, void *arg);

/* A future as a request, on its own loop. */

/* Completes with what pro_future_take gives. A cancel or deadline ends only this wait. The caller
 * keeps its reference, and may drop it once the request is submitted. */
PRO_API pro_request pro_future_wait(pro_future *future);

/* pro_future_wait that leaves an owned value in the future, for when many wait on one. */
PRO_API pro_request pro_future_watch(pro_future *future);

/* pro_future_wait that consumes the caller's reference. A cancel or deadline cancels the future,
 * and the request completes when that has settled. */
PRO_API pro_request pro_future_consume(pro_future *future);

/* Chains. Each function consumes a reference to `future` and returns one to the chain's new end.
 * If there is no memory for a link, `future` is cancelled and the chain fails with PRO_ENOMEM once
 * it has ended, without the step. So free what the steps use in pro_finally. */

/* Both own the value of `result`. A pro_then_fn hands over a reference to a future of the same
 * loop, or returns NULL for a success without a value. */
typedef pro_future *pro_then_fn(pro_result result, void *arg);
typedef pro_result pro_map_fn(pro_result result, void *arg);
typedef void pro_finally_fn(void *arg);

/* On success calls `step`, and settles as the future that it returns does. An error skips it. A
 * step may return a chain that calls it again: such a loop runs in constant memory. One that
 * returns a future which waits for the step itself gives PRO_EDEADLOCK. */
PRO_API pro_future *pro_then(pro_future *future, pro_then_fn *step, void *arg);

/* pro_then for a step that returns a value, or an error, at once. */
PRO_API pro_future *pro_map(pro_future *future, pro_map_fn *step, void *arg);

/* pro_then for errors. A success skips it. */
PRO_API pro_future *pro_recover(pro_future *future, pro_then_fn *step, void *arg);

/* Calls `action` however `future` settles, and passes the result on. Without memory it still does:
 * inside this call if `future` has settled, and otherwise from room that a future has for one. */
PRO_API pro_future *pro_finally(pro_future *future, pro_finally_fn *action, void *arg);

/* Cancels `future` with PRO_ETIMEDOUT unless it settles within `timeout`. */
PRO_API pro_future *pro_future_timeout(pro_future *future, pro_time timeout);

/* The settling side of a future. Reference-counted, and safe to use after its loop is gone. */
typedef struct pro_promise pro_promise;

/* Returns a future and stores the promise that settles it. Until then it keeps the loop running.
 * Without memory `*promise` is NULL, which the functions below take for a cancelled promise. */
PRO_API pro_future *pro_promise_create(pro_loop *loop, pro_promise **promise);

/* Settles the future with `result` as soon as the loop gets to it. Any thread; it never blocks or
 * allocates. Gives PRO_ESETTLED the second time, and PRO_ECANCELED if the future was cancelled or
 * its loop destroyed. On an error the value is still the caller's. */
PRO_API int pro_promise_settle(pro_promise *promise, pro_result result);

/* Whether the result is no longer wanted. Any thread. */
PRO_API bool pro_promise_is_cancelled(const pro_promise *promise);

/* Dropping the last reference to an unsettled promise fails its future with PRO_EABANDONED. Any
 * thread. */
PRO_API pro_promise *pro_promise_retain(pro_promise *promise);
PRO_API void pro_promise_release(pro_promise *promise);

/* Receives a valueless error that nobody looked at. `source` is "future" or a fiber's name. */
typedef void pro_unseen_error_fn(pro_loop *loop, pro_result result, const char *source, void *arg);

/* Sets the loop's hook, or with NULL removes it. Without one, such errors are dropped. Returns 0 or
 * PRO_ENOMEM. */
PRO_API int pro_loop_on_unseen_error(pro_loop *loop, pro_unseen_error_fn *hook, void *arg);

/* Calls the hook at once, so use it from a handler or task. It ignores a success, PRO_ECANCELED and
 * a loop that is gone. The value of `result` stays the caller's. */
PRO_API void pro_loop_report_unseen_error(pro_loop *loop, pro_result result, const char *source);

PRO_END_DECLS

#endif
