/* Writing new kinds of request. The library's own higher-level requests use this interface too.
 *
 * The core enforces docs/contract.md: it queues the op, arms its deadline, records why it was
 * cancelled and calls the handler. A class only starts the work, stops it, and reports when it has
 * ended.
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
    /* The op starts only after the results of the handle's earlier reads (or writes) have been
     * delivered. */
    PRO_CLASS_READS = PRO_CLASS_HANDLE | 1 << 1,
    PRO_CLASS_WRITES = PRO_CLASS_HANDLE | 1 << 2,
    /* It starts even if its deadline has passed, it was cancelled while held or the loop is being
     * destroyed. `cancel` then follows `start` at once. */
    PRO_CLASS_ALWAYS_STARTS = 1 << 3,
    /* It always starts, and ignores cancels and deadlines. */
    PRO_CLASS_SHIELDED = PRO_CLASS_ALWAYS_STARTS | 1 << 4
};

/* Only `name` and `start` are required. Hooks run inside pro_submit and pro_cancel, so they must
 * not call a handler or any other application code. Use a child op or pro_defer for that. */
struct pro_class {
    const char *name;
    /* The size of the zeroed storage that pro_op_state returns. It lasts until `dispose`
     * returns. */
    size_t state_size;
    unsigned flags;

    /* Checks and copies the arguments, inside pro_submit. An error completes the op. */
    int (*prepare)(pro_op *op);
    /* Begins the work, at submission or when the op reaches the front of its handle's queue. The
     * work must end with exactly one pro_op_finish. */
    void (*start)(pro_op *op);
    /* Asks a started op to stop early. The class must still call pro_op_finish. Called at most
     * once. If NULL, the core finishes the op with PRO_ECANCELED. */
    void (*cancel)(pro_op *op);
    /* Frees what `prepare` and `start` took, just before the final handler. Called for every op
     * that reached the `prepare` stage, even if that hook is NULL or failed, or the op never
     * started. */
    void (*dispose)(pro_op *op);
    /* Releases what the request consumes, if it never gets as far as `prepare`. */
    void (*discard)(const pro_request *request);

    /* Setting this makes the class a repeating one. After pro_op_offer, the core calls it to fetch
     * one result just before the handler, unless the op has since been paused or cancelled. Return
     * false if there is no result after all. The core calls `start` again after each result and on
     * pro_resume, so `start` must offer again if a result is waiting, and otherwise start the work
     * for the next one. */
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

/* Tells the core that a repeating op has a result for `take`. It is idempotent. */
PRO_API void pro_op_offer(pro_op *op);

/* Like pro_cancel, but the op reports `reason`. A parent passes its own reason to its children. */
PRO_API void pro_cancel_with(pro_op *op, int reason);

/* The first half of pro_submit: it copies the arguments and guarantees a completion, but does not
 * start the op. The op is held until pro_launch starts it or a cancel completes it. Its timeout
 * counts from the launch. Invalid arguments, or a close of its handle, are reported at the launch
 * too. */
PRO_API int pro_hold(pro_loop *loop, pro_op *op, pro_request request, pro_handler *handler,
                     void *arg);

/* The second half of pro_submit: starts a held op. It does nothing to any other op. */
PRO_API void pro_launch(pro_op *op);

/* Runs `task` on the loop, after the handlers and tasks that are already waiting, in the empty
 * context. It cannot fail, works while the loop is being destroyed, and keeps the loop running. */
PRO_API void pro_defer(pro_loop *loop, pro_task *task);

/* Uninitialised memory from the loop's allocator, through a cache that makes it cheap once warm.
 * Returns NULL when out of memory. Free it with the same size; freeing NULL does nothing. */
PRO_API void *pro_loop_allocate(pro_loop *loop, size_t size);
PRO_API void pro_loop_free(pro_loop *loop, void *memory, size_t size);

/* The allocator itself, for memory that another thread frees. Copy it if it must outlive the loop.
 * For NULL it gives the default one. */
PRO_API const pro_allocator *pro_loop_allocator(const pro_loop *loop);

/* A reference keeps the loop's memory after pro_loop_destroy, so that pro_loop_free and
 * pro_loop_state_of still work. */
PRO_API void pro_loop_retain(pro_loop *loop);
PRO_API void pro_loop_release(pro_loop *loop);

typedef enum pro_loop_state {
    PRO_LOOP_OPEN,
    PRO_LOOP_CLOSING, /* being destroyed: handlers and tasks still run */
    PRO_LOOP_CLOSED
} pro_loop_state;

/* Whether the loop is in use, being destroyed or gone. */
PRO_API pro_loop_state pro_loop_state_of(const pro_loop *loop);

/* Describes state that an extension keeps for each loop, such as a cache of fiber stacks. The
 * address of this struct is the key. */
typedef struct pro_extension {
    size_t size;
    /* Optional. Called when destruction begins, after every op has been cancelled. */
    void (*closing)(pro_loop *loop, void *state);
    /* Optional. Called when the loop's memory is freed; pro_loop_free still works. */
    void (*destroy)(pro_loop *loop, void *state);
    void *reserved[5];
} pro_extension;

/* The loop's state for `extension`, zeroed on first use. NULL if there is no memory for it. */
PRO_API void *pro_loop_extension(pro_loop *loop, const pro_extension *extension);

PRO_END_DECLS

#endif
