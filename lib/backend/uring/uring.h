/* The io_uring backend's own state. */
#ifndef PROACTOR_BACKEND_URING_URING_H
#define PROACTOR_BACKEND_URING_URING_H

#include "backend/backend.h"

#include <liburing.h>

/* Kernel constants that are newer than liburing 2.3. */
#define URING_FEAT_NO_IOWAIT (1U << 17)
#define URING_ENTER_NO_IOWAIT (1U << 7)

/* Any other user_data is the address of a backend_call, with one more bit for its cancel. */
enum {
    URING_IGNORED = 0,
    URING_WAKER = 1,
    URING_CANCEL_BIT = 2
};

/* Whether the entry of a call is the call itself, or a poll that has to come first. */
typedef enum uring_polling {
    POLLING_NOT,
    POLLING_ONCE,
    POLLING_EDGES
} uring_polling;

enum {
    URING_BUFFER_GROUP = 0
};

/* Pool buffers that the kernel picks from when data arrives. */
typedef struct uring_buffers {
    struct io_uring_buf_ring *ring;
    uint32_t entries;
    uint32_t target; /* how many to keep there; it doubles whenever they run out */
    uint32_t most;
    bool ran_out;
} uring_buffers;

typedef struct uring_registry uring_registry;

typedef struct uring {
    backend backend;
    struct io_uring ring;
    list backlog;    /* calls that get an entry at the next wait */
    list receives;   /* the same for socket reads, which get theirs a few at a time */
    list cancels;    /* calls in the kernel whose cancel gets one then */
    list unanswered; /* and those whose cancel has had one, in order */
    uring_buffers buffers;
    uring_registry *registry; /* NULL until memory is first registered */
    uint32_t slot_count;      /* of the table of registered descriptors; 0 until it is needed */
    uint64_t owner;           /* the thread that the ring is bound to, or 0 */
    int enter_fd;             /* the ring's descriptor, or its registered index */
    unsigned enter_flags;
    bool waker_armed;
    bool lost_a_completion;
} uring;

static inline uring *uring_of(backend *base) {
    return CONTAINER_OF(base, uring, backend);
}

static inline bool uring_has(const uring *self, uint32_t feature) {
    return self->backend.features & feature;
}

/* These do not wait in the kernel. It would take a peer's half-close for room, and after many vain
 * tries block one of its few threads for as long as that peer does not read. */
static inline bool uring_is_stream_send(const os_call *call) {
    return (call->code == CALL_WRITE || call->code == CALL_WRITE_MESSAGE) &&
           call->descriptor->type == PRO_HANDLE_STREAM_SOCKET;
}

/* Both ask us to take some completions off the kernel's hands before it takes more entries. */
static inline bool uring_is_congested(int error) {
    return error == -EBUSY || error == -EAGAIN;
}

/* uring.c: the life of a call. */
int64_t pro__uring_start(backend *base, backend_call *call);
bool pro__uring_cancel(backend *base, backend_call *call);
void pro__uring_forget(backend *base, backend_port *port);
int pro__uring_wait(backend *base, pro_time timeout);

/* prepare.c: from calls to entries. */
bool pro__uring_is_native(const uring *self, const os_call *call);
void pro__uring_prepare(const uring *self, struct io_uring_sqe *entry, backend_call *call);

/* ring.c: entering the kernel. Both give 0 or a negated errno. */
int pro__uring_submit(uring *self);
int pro__uring_submit_and_wait(uring *self, pro_time timeout);

/* slots.c: registered descriptors. */
void pro__uring_use_slot(uring *self, struct io_uring_sqe *entry, backend_port *port);
void pro__uring_free_slot(uring *self, backend_port *port);

/* registry.c: registered memory. */
void pro__uring_register_memory(backend *base, void *memory, size_t size);
void pro__uring_unregister_memory(backend *base, const void *memory);
bool pro__uring_is_registered(const backend *base, const void *memory, size_t size);
/* The index of the registered buffer that holds all of it, or -1. */
int pro__uring_slot_of(const uring *self, const void *memory, size_t size);
void pro__uring_registry_close(uring *self);

/* buffers.c: the buffer ring. */
bool pro__uring_buffers_open(uring *self);
void pro__uring_buffers_close(uring *self);
void pro__uring_buffers_refill(uring *self);
pool_buffer *pro__uring_buffers_claim(uring *self, unsigned completion_flags);

#endif
