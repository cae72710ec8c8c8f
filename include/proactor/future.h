/* Futures and promises.
 *
 * A future is reference-counted, belongs to one loop and settles once. It owns its result until
 * someone takes it. Dropping it cancels nothing: an unclaimed value is released, and an error that
 * was never read goes to the hook of pro_loop_on_unseen_error. No function here returns NULL:
 * without memory, the future fails with PRO_ENOMEM.
 *
 * Callbacks run on the loop's thread, in the order they were added, in the context (context.h) in
 * which they were added, and not inside the call that adds them or settles the future. Destroying a
 * loop settles all its futures; afterwards they can still be peeked at, taken and released.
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

/* Cancels the op at the head of the future's chain. The future settles once that op has ended. If
 * the op finishes before the cancel takes effect, its result still reaches the steps that were
 * waiting for it. Any future that such a step returns is cancelled at once, and its own pro_then
 * and pro_recover steps are skipped, so a chain that repeats itself ends too. Does nothing to a
 * settled future. */
PRO_API void pro_future_cancel(pro_future *future);

/* Whether the future has its result. */
PRO_API bool pro_future_is_settled(const pro_future *future);

/* Returns the result, but the future still owns its value. PRO_EAGAIN until it settles. */
PRO_API pro_result pro_future_peek(pro_future *future);

/* Returns the result, and the caller owns its value. A handle, buffer or pointer with a `destroy`
 * can be taken once, and later takers get PRO_ETAKEN; anything else is copied. PRO_EAGAIN until it
 * settles. Waits and steps take the result in the same way. */
PRO_API pro_result pro_future_take(pro_future *future);

/* Receives the result of a future. The future still owns the value. */
typedef void pro_listener_fn(pro_future *future, pro_result result, void *arg);

/* Calls `listener` once the future has settled. The caller keeps its reference. Returns 0,
 * PRO_ENOMEM, or PRO_ECLOSED if the loop is gone. */
PRO_API int pro_future_listen(pro_future *future, pro_listener_fn *listener, void *arg);

/* Requests that wait for a future. Submit them on the future's loop. */

/* Completes with what pro_future_take gives. A cancel or deadline ends only this wait. The caller
 * keeps its reference, and may drop it once the request is submitted. */
PRO_API pro_request pro_future_wait(pro_future *future);

/* Like pro_future_wait, but leaves an owned value in the future. Use it for multiple waiters. */
PRO_API pro_request pro_future_watch(pro_future *future);

/* Like pro_future_wait, but consumes the caller's reference. A cancel or deadline cancels the
 * future, and the request completes when that has settled. */
PRO_API pro_request pro_future_consume(pro_future *future);

/* Chains. Each function adds a step: it consumes a reference to `future` and returns a reference to
 * the chain's new end. If there is no memory for the step, it is skipped, `future` is cancelled,
 * and the chain fails with PRO_ENOMEM once `future` has settled. So free what the steps use in
 * pro_finally. */

/* A step owns the value of `result`. A pro_then_fn returns a reference to a future of the same
 * loop, or NULL for a success without a value. */
typedef pro_future *pro_then_fn(pro_result result, void *arg);
typedef pro_result pro_map_fn(pro_result result, void *arg);
typedef void pro_finally_fn(void *arg);

/* If `future` succeeds, calls `step` and settles with the result of the future that `step` returns.
 * An error skips the step. A step may return a chain that calls the step again; such a loop runs in
 * constant memory. Returning a future that waits for the step itself gives PRO_EDEADLOCK. */
PRO_API pro_future *pro_then(pro_future *future, pro_then_fn *step, void *arg);

/* Like pro_then, for a step that returns a result instead of a future. */
PRO_API pro_future *pro_map(pro_future *future, pro_map_fn *step, void *arg);

/* Like pro_then, but calls `step` on an error. A success skips it. */
PRO_API pro_future *pro_recover(pro_future *future, pro_then_fn *step, void *arg);

/* Calls `action` however `future` settles, and passes the result on. This works even when out of
 * memory: `action` then runs inside this call if `future` has settled, and otherwise uses the space
 * that each future reserves for one callback. */
PRO_API pro_future *pro_finally(pro_future *future, pro_finally_fn *action, void *arg);

/* Cancels `future` with PRO_ETIMEDOUT unless it settles within `timeout`. */
PRO_API pro_future *pro_future_timeout(pro_future *future, pro_time timeout);

/* The settling side of a future. Reference-counted, and safe to use after its loop is gone. */
typedef struct pro_promise pro_promise;

/* Returns a future and stores the promise that settles it. An unsettled promise keeps the loop
 * running. When out of memory `*promise` is NULL, which the functions below treat as a cancelled
 * promise. */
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

/* Receives an error that was never read, with no value. `source` is "future" or a fiber's name. */
typedef void pro_unseen_error_fn(pro_loop *loop, pro_result result, const char *source, void *arg);

/* Sets the loop's hook, or with NULL removes it. Without one, such errors are dropped. Returns 0 or
 * PRO_ENOMEM. */
PRO_API int pro_loop_on_unseen_error(pro_loop *loop, pro_unseen_error_fn *hook, void *arg);

/* Reports `result` to the hook. The hook runs inside this call, so call it from a handler or task.
 * It ignores a success, PRO_ECANCELED and a loop that is gone. The value of `result` stays the
 * caller's. */
PRO_API void pro_loop_report_unseen_error(pro_loop *loop, pro_result result, const char *source);

PRO_END_DECLS

#endif
