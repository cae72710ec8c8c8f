/* The inside of a handle. */
#ifndef PROACTOR_CORE_HANDLE_H
#define PROACTOR_CORE_HANDLE_H

#include "backend/backend.h"

#include <proactor/handle.h>

/* Only the first op of an ordered queue is started. */
typedef enum handle_queue {
    QUEUE_READS,
    QUEUE_WRITES,
    QUEUE_UNORDERED,
    QUEUE_NONE
} handle_queue;

typedef enum handle_state {
    HANDLE_OPEN,
    HANDLE_DRAINING, /* its ops are cancelled, and not all delivered yet */
    HANDLE_CLOSING,  /* a worker is closing the descriptor, or a layer what is below it */
    HANDLE_CLOSED
} handle_state;

struct pro_handle {
    pro_loop *loop;
    backend_io io;
    list queues[QUEUE_NONE];
    /* What a repeating op has taken from the kernel and not yet delivered. It outlasts that op, so
     * that a cancel loses nothing. */
    union {
        pro_handle *accepted; /* by a listener */
        pro_buffer *unread;   /* by any other handle */
    } kept;
    uint16_t kept_error; /* an errno that comes after that, or 0 */
    bool kept_eof : 1;
    bool layered : 1; /* it begins a larger struct, and has no descriptor: see layer.c */
    uint8_t state;
    uint16_t share_used;      /* by the buffers that it has filled; see loop_buffers */
    uint16_t buffers_in_send; /* of those */
    uint32_t references;      /* the program's */
    uint32_t library_refs;    /* from ops and lent buffers */
    struct idle_timer *idle;
    list close_waiters;
    union {
        struct overlap_set *overlaps; /* while it has ops: see requests/stream/overlap.h */
        int close_outcome;            /* once it is closed */
    };
    list_link link; /* in the loop's `handles` or `draining` */
};

_Static_assert(sizeof(pro_handle) <= 128, "an idle connection stays within two cache lines");

static inline bool queue_is_ordered(handle_queue queue) {
    return queue == QUEUE_READS || queue == QUEUE_WRITES;
}

static inline bool handle_has_ops(const pro_handle *handle) {
    return handle->queues[QUEUE_READS].first || handle->queues[QUEUE_WRITES].first ||
           handle->queues[QUEUE_UNORDERED].first;
}

static inline pro_handle_type handle_type(const pro_handle *handle) {
    return handle->io.descriptor.type;
}

static inline pro_buffer *handle_unread(const pro_handle *handle) {
    return handle_type(handle) == PRO_HANDLE_LISTENER ? NULL : handle->kept.unread;
}

/* Whether the next read or accept has a result without asking the kernel. */
static inline bool handle_has_kept_input(const pro_handle *handle) {
    return handle->kept.unread || handle->kept_error || handle->kept_eof;
}

/* 0 if a call may be made on the handle's descriptor. */
static inline int handle_check_open(const pro_handle *handle) {
    if (!handle)
        return PRO_EINVAL;
    return handle->state == HANDLE_OPEN ? 0 : PRO_ECLOSED;
}

/* handle.c */

/* Sets up an open handle with one reference. */
void pro__handle_init(pro_handle *handle, pro_loop *loop, const os_descriptor *descriptor);

/* Makes a handle with one reference. If it cannot, it lets go of the descriptor. */
int pro__handle_own(pro_loop *loop, const os_descriptor *descriptor, pro_handle **handle);

/* The same for the two descriptors that `make` makes. */
int pro__handle_pair(pro_loop *loop, os_call_code make, pro_handle **first, pro_handle **second);

/* close.c. Closes the descriptor once the ops have ended, and frees the handle once it has no
 * references. */
void pro__handle_continue_close(pro_handle *handle);

/* close.c. Ends a close, and the ops that wait for it, with 0 or a negated errno. */
void pro__handle_mark_closed(pro_handle *handle, int outcome);

static inline void handle_unref(pro_handle *handle) {
    handle->library_refs--;
    if (handle->state != HANDLE_OPEN)
        pro__handle_continue_close(handle);
}

/* idle.c */
void pro__idle_restart(pro_handle *handle);
pro_time pro__idle_timeout(const pro_handle *handle);
void pro__idle_remove(pro_handle *handle);
void pro__idle_move(pro_handle *from, pro_handle *to);

static inline void handle_note_progress(pro_handle *handle) {
    if (handle->idle)
        pro__idle_restart(handle);
}

#endif
