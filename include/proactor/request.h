/* Requests, ops and results.
 *
 * A request describes an operation. Making one starts nothing and allocates nothing. An op is the
 * caller's storage for a submitted request, like a uv_req_t. Submitting copies the request's
 * arguments (addresses, paths, options, iovec arrays); payloads and output structs must stay valid
 * until it completes. "Completes with a `handle`" means that this member of the pro_result is set.
 *
 * Functions that make or modify a request may be called from any thread. All other functions, in
 * every header, must be called on the loop's thread unless their comment says otherwise.
 */
#ifndef PROACTOR_REQUEST_H
#define PROACTOR_REQUEST_H

#include <proactor/error.h>
#include <proactor/types.h>

PRO_BEGIN_DECLS

/* One argument of a request. The request's class defines its meaning. */
typedef union pro_arg {
    void *pointer;
    const void *constant;
    void (*function)(void);
    int64_t number;
    uint64_t size;
} pro_arg;

/* Only the author of a request class (extend.h) needs these fields. Zero means "none". */
typedef struct pro_request {
    const pro_class *kind;
    pro_handle *handle;
    pro_arg args[5];
    pro_time timeout;
    pro_time deadline;
    uint32_t flags;
    uint32_t reserved;
} pro_request;

/* Which member of a result's value is set. */
typedef enum pro_value_type {
    PRO_VALUE_NONE,
    PRO_VALUE_HANDLE,
    PRO_VALUE_BUFFER,
    PRO_VALUE_POINTER,
    PRO_VALUE_NUMBER
} pro_value_type;

/* The outcome of a request. The receiver owns its value: the handle, buffer or pointer. */
typedef struct pro_result {
    int error;      /* 0, or a negative PRO_E* */
    int native;     /* the errno behind `error`, or 0 */
    uint64_t bytes; /* bytes transferred; accurate even when `error` is set */
    union {
        pro_handle *handle;
        pro_buffer *buffer;
        void *pointer;
        int64_t number;
    };
    void (*destroy)(void *pointer); /* frees a PRO_VALUE_POINTER; may be NULL */
    uint8_t type;                   /* a pro_value_type */
    bool more;                      /* the request repeats, and this is not its last result */
    uint8_t reserved[14];
} pro_result;

/* Storage for one request in flight. Zero it before its first use, and neither move nor free it
 * until its final completion. It can then be reused without zeroing. */
typedef struct pro_op {
    uint64_t opaque[42];
} pro_op;

/* Receives a result, on the loop's thread and never inside a call that submits, cancels or closes.
 * Unless `result.more` is set, this is the final completion, and the handler may free or resubmit
 * the op. */
typedef void pro_handler(pro_op *op, pro_result result, void *arg);

/* Starts `request`. `handler` gets exactly one final completion, whatever goes wrong, bad arguments
 * and lack of memory included. With a NULL handler, the library releases the results.
 *
 * Returns 0, unless the op cannot be used at all: PRO_EBUSY if it is still in flight, PRO_EINVAL
 * for a NULL loop or op, PRO_ECLOSED for a loop that is gone, PRO_EFORKED in a forked child. The
 * request is then discarded. */
PRO_API int pro_submit(pro_loop *loop, pro_op *op, pro_request request, pro_handler *handler,
                       void *arg);

/* Runs the loop until `request` completes, and returns its result. Other ops make progress
 * meanwhile. Gives PRO_ENESTED inside a handler or fiber and PRO_EINVAL for a repeating request. */
PRO_API pro_result pro_block_on(pro_loop *loop, pro_request request);

/* Asks `op` to end with PRO_ECANCELED. If the op finishes before the cancel takes effect, it
 * reports its real result. Does nothing to an op that is zeroed, finished or already cancelled. */
PRO_API void pro_cancel(pro_op *op);

/* Whether `op` was submitted and its final handler has not yet been called. */
PRO_API bool pro_in_flight(const pro_op *op);

/* Replaces the deadline of an op in flight, in constant time. PRO_FOREVER removes it. */
PRO_API void pro_set_deadline(pro_op *op, pro_time deadline);

/* Pauses or resumes delivery of a repeating op's results. No result is lost during a pause. A
 * cancel, close or deadline still ends a paused op. Both do nothing to any other op. */
PRO_API void pro_pause(pro_op *op);
PRO_API void pro_resume(pro_op *op);

/* Returns `request` with a timeout: it is cancelled with PRO_ETIMEDOUT once `timeout` has passed
 * since its submission, time in a queue included. If a request has several timeouts or deadlines,
 * the earliest applies. If that has already passed, the request does not start. */
PRO_API pro_request pro_timeout(pro_request request, pro_time timeout);

/* Like pro_timeout, with an absolute time on the clock of pro_now. */
PRO_API pro_request pro_deadline(pro_request request, pro_time deadline);

/* Returns `request` marked as background: it does not keep pro_loop_run from returning, like a
 * handle after uv_unref. All other ops are foreground ops. */
PRO_API pro_request pro_background(pro_request request);

/* Completes with success as soon as the loop gets to it. */
PRO_API pro_request pro_nop(void);

/* Completes with `error` as soon as the loop gets to it. */
PRO_API pro_request pro_fail(int error);

/* Completes only when cancelled. Use it to keep a loop running while it waits for posts. */
PRO_API pro_request pro_never(void);

/* Whether `request` delivers many results. The last one has no value, and `more` is unset. */
PRO_API bool pro_request_repeats(pro_request request);

/* Discards a request that will never be submitted, and releases any argument that it would have
 * consumed, such as the buffer of a pro_send. */
PRO_API void pro_request_discard(pro_request request);

/* Makes a result for a fiber, job or step to return. `destroy` may be NULL. Any thread. */
PRO_API pro_result pro_result_of_error(int error);
PRO_API pro_result pro_result_of_number(int64_t number);
PRO_API pro_result pro_result_of_pointer(void *pointer, void (*destroy)(void *));

/* Releases the handle, buffer or owned pointer in `result`, if any, and clears its value. */
PRO_API void pro_result_release(pro_result *result);

/* pro_strerror(result.error), or the system's own message for PRO_ESYSTEM. Any thread. */
PRO_API const char *pro_result_message(pro_result result);

PRO_END_DECLS

#endif
