/* The io_uring backend's own state. */
#ifndef PROACTOR_BACKEND_URING_URING_H
#define PROACTOR_BACKEND_URING_URING_H

#include "backend/backend.h"

#include <liburing.h>
#include <stdatomic.h>

/* Kernel constants that are newer than liburing 2.3. */
#define URING_FEAT_NO_IOWAIT (1U << 17)
#define URING_ENTER_NO_IOWAIT (1U << 7)

/* The low bits of an entry's user_data say what the rest is. */
typedef enum uring_tag {
    URING_TAG_CALL,   /* the address of a backend_call */
    URING_TAG_CANCEL, /* the same, for the cancel of that call */
    URING_TAG_POLL,   /* the number of a multishot poll */
    URING_TAG_OTHER
} uring_tag;

enum {
    URING_TAG_BITS = 2,
    URING_TAG_MASK = (1 << URING_TAG_BITS) - 1,
    URING_IGNORED = URING_TAG_OTHER,
    URING_WAKER = 1 << URING_TAG_BITS | URING_TAG_OTHER,
    URING_STANDING_TIMEOUT = 2 << URING_TAG_BITS | URING_TAG_OTHER
};

/* What the next entry of a call does. */
typedef enum uring_entry {
    ENTRY_CALL,            /* the call itself, which may wait in the kernel */
    ENTRY_SEND,            /* a send on a stream socket, which does not wait */
    ENTRY_RECEIVE,         /* a receive from one, likewise */
    ENTRY_POLL,            /* a poll that has to come first */
    ENTRY_POLL_FOR_CHANGE, /* one that repeats until it has news */
    ENTRY_MULTISHOT_POLL   /* one that stays with the socket */
} uring_entry;

/* A row of the table of multishot polls is the address of a io, or has one of these low bits. */
enum {
    ROW_FREE = 1, /* the rest is the number of the next free row */
    ROW_CANCEL_WANTED = 2,
    ROW_CANCELLED = 3,
    ROW_STATE_BITS = 2
};

typedef struct uring_polls {
    uintptr_t *rows; /* numbered from 1 */
    uint32_t capacity;
    uint32_t first_free;
    bool cancels_wanted; /* the ring had no room for one */
} uring_polls;

typedef struct uring_fixed_buffers uring_fixed_buffers;

enum {
    WORKER_RINGS = 4
};

typedef struct worker_ring {
    atomic_bool in_use; /* by a worker, which then owns the rest */
    bool is_open;
    bool has_failed;
    char discarded; /* what its reads fill */
    struct io_uring ring;
} worker_ring;

typedef struct uring {
    backend backend;
    struct io_uring ring;
    list backlog;    /* calls that get an entry at the next wait */
    list receives;   /* the same for socket reads, which get theirs a few at a time */
    list cancels;    /* calls in the kernel whose cancel gets one then */
    list unanswered; /* and those whose cancel has had one, in order */
    uring_polls polls;
    uring_fixed_buffers *fixed_buffers; /* NULL until memory is first registered */
    uint32_t fixed_file_count; /* of the table of registered descriptors; 0 until it is needed */
    uint64_t owner;            /* the thread that the ring is bound to, or 0 */
    int enter_fd;              /* the ring's descriptor, or its registered index */
    unsigned enter_flags;
    const backend_io *direct_receiver; /* read directly by the last wait, or NULL */
    unsigned direct_replies;           /* its writes since */
    unsigned long_waits; /* with a timeout of their own, since the last standing timeout */
    bool has_standing_timeout;
    bool waker_armed;
    bool reported; /* an outcome, during this wait */
    bool lost_a_completion;
    worker_ring worker_rings[WORKER_RINGS];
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

/* The kernel has work to finish, or completions that found no room, and waits to be entered. */
static inline bool uring_holds_completions(const uring *self) {
    return IO_URING_READ_ONCE(*self->ring.sq.kflags) & (IORING_SQ_TASKRUN | IORING_SQ_CQ_OVERFLOW);
}

/* setup.c: any ring. */
int pro__uring_create_ring(struct io_uring *ring, unsigned entries, struct io_uring_params *params);
void pro__uring_destroy_ring(struct io_uring *ring);

/* read_ahead.c: the rings of the workers. */
void pro__uring_read_ahead(backend *base, const pro_fd *files, size_t count);
void pro__uring_worker_rings_close(uring *self);

/* calls.c: the life of a call. */
int64_t pro__uring_start(backend *base, backend_call *call);
bool pro__uring_cancel(backend *base, backend_call *call);
void pro__uring_forget(backend *base, backend_io *io);
void pro__uring_complete_all(uring *self);
/* Both make the first call of its list as a plain system call, and give its outcome or
 * CALL_PENDING. */
int64_t pro__uring_send_directly(uring *self, backend_call *call);
int64_t pro__uring_receive_directly(uring *self, backend_call *call);

/* wait.c: filling the ring, and waiting. */
int pro__uring_wait(backend *base, pro_time timeout);

/* prepare.c: from calls to entries. */
bool pro__uring_is_native(const uring *self, const os_call *call);
void pro__uring_prepare(const uring *self, struct io_uring_sqe *entry, backend_call *call);

/* Sends, unlike writes, can be told not to raise SIGPIPE on every kernel. */
static inline int uring_stream_flags(const backend_call *call) {
    return call->entry == ENTRY_SEND ? MSG_DONTWAIT | MSG_NOSIGNAL : MSG_DONTWAIT;
}

/* pro__uring_prepare for the commonest entries: ENTRY_SEND and ENTRY_RECEIVE of one piece. */
static inline void uring_prepare_stream_transfer(struct io_uring_sqe *entry, backend_call *call) {
    *entry =
        (struct io_uring_sqe){.opcode = call->entry == ENTRY_SEND ? IORING_OP_SEND : IORING_OP_RECV,
                              .fd = (int)call->os.descriptor->fd,
                              .addr = (uintptr_t)call->os.data,
                              .len = (unsigned)call->os.size,
                              .msg_flags = (unsigned)uring_stream_flags(call),
                              .user_data = (uintptr_t)call};
}

/* ring.c: entering the kernel. Both give 0 or a negated errno. */
int pro__uring_submit(uring *self);
int pro__uring_submit_and_wait(uring *self, pro_time timeout);

/* Submits until there is room for another entry. */
static inline int uring_make_room(uring *self) {
    const struct io_uring_sq *queue = &self->ring.sq;
    int error = 0;
    while (!error &&
           queue->sqe_tail - io_uring_smp_load_acquire(queue->khead) == queue->ring_entries)
        error = pro__uring_submit(self);
    return error;
}

/* There must be room. The io_uring_prep functions of newer liburings rely on a cleared entry. */
static inline struct io_uring_sqe *uring_take_entry(uring *self) {
    struct io_uring_sq *queue = &self->ring.sq;
    struct io_uring_sqe *entry = &queue->sqes[queue->sqe_tail++ & queue->ring_mask];
    *entry = (struct io_uring_sqe){0};
    return entry;
}

/* polls.c: multishot polls. */

/* Takes an entry, for which there must be room. False if there is no memory. */
bool pro__uring_add_poll(uring *self, backend_io *io);
void pro__uring_remove_poll(uring *self, backend_io *io);
/* Makes up for the removals that found no room in the ring. */
int pro__uring_cancel_polls(uring *self);
/* Call it for a poll's last completion. */
void pro__uring_poll_ended(uring *self, uint64_t user_data);
void pro__uring_polls_close(uring *self);

/* NULL once the poll has been removed. */
static inline backend_io *uring_polled_io(const uring *self, uint64_t user_data) {
    uintptr_t row = self->polls.rows[(user_data >> URING_TAG_BITS) - 1];
    return row % (1 << ROW_STATE_BITS) ? NULL : (backend_io *)row;
}

/* fixed_files.c: registered descriptors. */
void pro__uring_count_transfer(uring *self, backend_io *io);
void pro__uring_unregister_file(uring *self, backend_io *io);

static inline void uring_use_fixed_file(uring *self, struct io_uring_sqe *entry, backend_io *io) {
    if (!io->ring.registered)
        pro__uring_count_transfer(self, io);
    if (io->ring.registered)
        entry->flags |= IOSQE_FIXED_FILE;
}

/* fixed_buffers.c: registered memory. */
void pro__uring_register_memory(backend *base, void *memory, size_t size);
void pro__uring_unregister_memory(backend *base, const void *memory);
bool pro__uring_is_registered(const backend *base, const void *memory, size_t size);
/* The index of the registered buffer that holds all of it, or -1. */
int pro__uring_buffer_index(const uring *self, const void *memory, size_t size);
void pro__uring_fixed_buffers_close(uring *self);

#endif
