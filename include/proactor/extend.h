/* Writing new kinds of request. Everything above the core is built on this interface.
 *
 * The core keeps the contract: it queues the op, arms its deadline, remembers why it was cancelled
 * and calls the handler. A class only starts the work, stops it, and says when it has ended.
 */
#ifndef PROACTOR_EXTEND_H
#define PROACTOR_EXTEND_H

#include <proactor/inbox.h>
#include <proactor/loop.h>
#include <proactor/request.h>

PRO_BEGIN_DECLS

enum pro_class_flags {
    /* The request needs an open handle of the same loop. With or without this flag, closing the
     * handle that a request names cancels it and waits for it. */
    PRO_CLASS_HANDLE = 1 << 0,
    /* It starts only after the handle's earlier reads, or writes, have been delivered. */
    PRO_CLASS_READS = PRO_CLASS_HANDLE | 1 << 1,
    PRO_CLASS_WRITES = PRO_CLASS_HANDLE | 1 << 2,
    /* It starts even if its deadline has passed, it was cancelled while held or the loop is being
     * destroyed. `cancel` then follows `start` at once. */
    PRO_CLASS_ALWAYS_STARTS = 1 << 3,
    /* It always starts, and ignores cancels and deadlines. */
    PRO_CLASS_SHIELDED = PRO_CLASS_ALWAYS_STARTS | 1 << 4
};

/* Only `name` and `start` are required. No hook may call a handler or other code of the program's,
 * since hooks run inside pro_submit and pro_cancel: use a child op or pro_defer for that. */
struct pro_class {
    const char *name;
    size_t state_size; /* zeroed storage that pro_op_state returns, until after `dispose` */
    unsigned flags;

    /* Checks and copies the arguments, inside pro_submit. An error completes the op. */
    int (*prepare)(pro_op *op);
    /* Begins the work, now or when the op's turn comes. It leads to one pro_op_finish. */
    void (*start)(pro_op *op);
    /* Hurries a started op towards pro_op_finish. Called at most once. If NULL, the core finishes
     * the op with PRO_ECANCELED. */
    void (*cancel)(pro_op *op);
    /* Frees what `prepare` and `start` took, just before the final handler. Called whenever
     * `prepare` was or would have been, even if that failed or the op never started. */
    void (*dispose)(pro_op *op);
    /* Releases what the request consumes, if it never gets as far as `prepare`. */
    void (*discard)(const pro_request *request);

    /* Makes the class repeat. After pro_op_offer, and unless the op was paused or cancelled since,
     * the core calls this for one result, just before the handler; false means there was none after
     * all. It calls `start` again afterwards, and on pro_resume, so `start` must offer again if a
     * result waits and otherwise see to it that one will come. */
    bool (*take)(pro_op *op, pro_result *result);
    /* Tells a repeating class that the op was paused. */
    void (*pause)(pro_op *op);

    void *reserved[6];
};

/* The op's loop, and the `state_size` bytes that its class asked for. */
PRO_API pro_loop *pro_op_loop(const pro_op *op);
PRO_API void *pro_op_state(const pro_op *op);

/* The op's own copy of its request. The class may use `args` as working storage. */
PRO_API pro_request *pro_op_request(pro_op *op);

/* The op's deadline, or PRO_FOREVER. */
PRO_API pro_time pro_op_deadline(const pro_op *op);

/* 0, or why the op was cancelled: PRO_ECANCELED, PRO_ETIMEDOUT or what pro_cancel_with gave. */
PRO_API int pro_op_cancelled(const pro_op *op);

/* Ends the op; its handler runs later. PRO_ECANCELED is replaced with the reason for the cancel. An
 * op with children finishes only after their handlers have run. */
PRO_API void pro_op_finish(pro_op *op, pro_result result);

/* Says that a repeating op has a result to take. It is idempotent. */
PRO_API void pro_op_offer(pro_op *op);

/* pro_cancel, but the op reports `reason`. A parent passes its own reason to its children. */
PRO_API void pro_cancel_with(pro_op *op, int reason);

/* The first half of pro_submit: it copies the arguments and promises a completion, but starts
 * nothing. The op waits for pro_launch, or for a cancel, which completes it. Its timeout counts
 * from the launch, and an error in its arguments or a close of its handle is reported then too. */
PRO_API int pro_hold(pro_loop *loop, pro_op *op, pro_request request, pro_handler *handler,
                     void *arg);

/* The second half. It does nothing to an op that is not held. */
PRO_API void pro_launch(pro_op *op);

/* Runs `task` on the loop, after the handlers and tasks that are already waiting, in the empty
 * context. It cannot fail, works while the loop is being destroyed, and keeps the loop running. */
PRO_API void pro_defer(pro_loop *loop, pro_task *task);

/* Uninitialised memory from the loop's allocator, through a cache that makes it cheap once warm.
 * NULL if there is none. Free it with the same size; NULL is ignored. */
PRO_API void *pro_loop_allocate(pro_loop *loop, size_t size);
PRO_API void pro_loop_free(pro_loop *loop, void *memory, size_t size);

/* The allocator itself, for memory that another thread frees. Copy it if it must outlive the loop.
 */
PRO_API const pro_allocator *pro_loop_allocator(const pro_loop *loop);

/* Keeps the memory of a destroyed loop, so that pro_loop_free and pro_loop_state_of still work. */
PRO_API void pro_loop_retain(pro_loop *loop);
PRO_API void pro_loop_release(pro_loop *loop);

typedef enum pro_loop_state {
    PRO_LOOP_OPEN,
    PRO_LOOP_CLOSING, /* being destroyed: handlers and tasks still run */
    PRO_LOOP_CLOSED
} pro_loop_state;

/* Whether the loop is in use, being destroyed or gone. */
PRO_API pro_loop_state pro_loop_state_of(const pro_loop *loop);

/* State that a layer keeps per loop, such as a cache of fiber stacks. Its address is its key. */
typedef struct pro_extension {
    size_t size;
    /* Optional. Called when destruction begins, after every op has been cancelled. */
    void (*closing)(pro_loop *loop, void *state);
    /* Optional. Called when the loop's memory goes; pro_loop_free still works. */
    void (*destroy)(pro_loop *loop, void *state);
    void *reserved[5];
} pro_extension;

/* The loop's state for `extension`, zeroed on first use. NULL if there is no memory for it. */
PRO_API void *pro_loop_extension(pro_loop *loop, const pro_extension *extension);

PRO_END_DECLS

#endif
