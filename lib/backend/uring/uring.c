/* The life of a call on io_uring.
 *
 * Calls wait in a list and get their ring entries only when the loop is about to enter the kernel.
 * So a full ring is just a longer list, and an early cancel is a removal from it. A late cancel
 * cannot hit the next use of the same call either: it leaves its list when the call completes, and
 * once in the ring it is ahead of anything that is submitted afterwards. */
#include "backend/uring/uring.h"
#include "os/polling.h"
#include "os/posix/posix.h"

#include <poll.h>

typedef enum call_stage {
    STAGE_IDLE,
    STAGE_BACKLOG,
    STAGE_RECEIVE_BACKLOG,
    STAGE_IN_KERNEL,
    STAGE_CANCEL_WANTED,
    STAGE_CANCEL_SENT,
    STAGE_CANCEL_ANSWERED
} call_stage;

enum {
    /* Answering a few receives before making the next finds each socket still in the CPU's cache.
     */
    RECEIVES_PER_ENTER = 32,
    DIRECT_TRANSFERS_PER_ENTER = 4
};

static list *list_for(uring *self, call_stage stage) {
    if (stage == STAGE_BACKLOG)
        return &self->backlog;
    if (stage == STAGE_RECEIVE_BACKLOG)
        return &self->receives;
    if (stage == STAGE_CANCEL_SENT)
        return &self->unanswered;
    return stage == STAGE_CANCEL_WANTED ? &self->cancels : NULL;
}

static inline void move_to(uring *self, backend_call *call, call_stage stage) {
    list *from = list_for(self, call->stage);
    list *to = list_for(self, stage);
    if (from)
        list_remove(from, &call->link);
    if (to)
        list_append(to, &call->link);
    call->stage = stage;
}

static bool is_receive(const os_call *call) {
    return (call->code == CALL_READ_POOLED || call->code == CALL_READ) &&
           os_is_socket(call->descriptor);
}

static int64_t enqueue(uring *self, backend_call *call, uring_polling polling) {
    call->polling = polling;
    call->seen = 0;
    move_to(self, call, is_receive(&call->os) ? STAGE_RECEIVE_BACKLOG : STAGE_BACKLOG);
    return CALL_PENDING;
}

static int64_t attempt(uring *self, backend_call *call, bool seen_ready) {
    int64_t outcome = pro__backend_attempt(&self->backend, call, seen_ready);
    return outcome == -EAGAIN || outcome == CALL_UNSURE ? enqueue(self, call, POLLING_ONCE)
                                                        : outcome;
}

int64_t pro__uring_start(backend *base, backend_call *call) {
    uring *self = uring_of(base);
    bool would_fail = call->os.flags & CALL_WAIT_FIRST && uring_is_stream_send(&call->os);
    if (!would_fail && pro__uring_is_native(self, &call->os)) {
        if (call->os.code == CALL_READ_POOLED && !self->buffers.target)
            self->buffers.ran_out = true;
        return enqueue(self, call, POLLING_NOT);
    }
    if (call->os.code == CALL_POLL)
        return os_call_is_pollable(&call->os) ? enqueue(self, call, POLLING_ONCE) : call->os.events;
    if (call->os.flags & CALL_WAIT_FIRST && os_call_is_pollable(&call->os))
        return enqueue(self, call, POLLING_ONCE);
    return attempt(self, call, false);
}

bool pro__uring_cancel(backend *base, backend_call *call) {
    call->seen = 0;
    bool withdrawn = call->stage == STAGE_BACKLOG || call->stage == STAGE_RECEIVE_BACKLOG;
    if (withdrawn || call->stage == STAGE_IN_KERNEL)
        move_to(uring_of(base), call, withdrawn ? STAGE_IDLE : STAGE_CANCEL_WANTED);
    return withdrawn;
}

/* An entry that the kernel has taken refers to the open file. One that it has not, which takes a
 * polling thread or a failed submission, still refers to the number. */
void pro__uring_forget(backend *base, backend_port *port) {
    uring *self = uring_of(base);
    pro__uring_free_slot(self, port);
    if (port->descriptor.traits & TRAIT_OWNED)
        return; /* closed only after its calls have been reported */
    while (io_uring_sq_ready(&self->ring) && pro__uring_submit(self) == 0)
        continue;
}

static unsigned events_in(const backend_call *call, int result) {
    return pro__backend_events_for(call, os_events_from_poll((unsigned)result));
}

/* A poll reports a half-close whether asked to or not. To a call that waits to write that is no
 * news, and another poll would repeat it at once. One that repeats reports only changes. */
static int64_t after_poll(uring *self, backend_call *call, unsigned events) {
    if (!events)
        return enqueue(self, call, POLLING_EDGES);
    return call->os.code == CALL_POLL ? events : attempt(self, call, true);
}

/* The call goes on once its repeating poll has been taken down. */
static void after_edge(uring *self, backend_call *call, int result) {
    if (call->stage == STAGE_IN_KERNEL && events_in(call, result)) {
        call->seen = (uint8_t)events_in(call, result);
        move_to(self, call, STAGE_CANCEL_WANTED);
    }
}

static int64_t outcome_of(uring *self, backend_call *call, int result, bool cancelled) {
    if (call->seen)
        return after_poll(self, call, call->seen);
    if (call->polling && result >= 0)
        return cancelled ? -ECANCELED : after_poll(self, call, events_in(call, result));
    /* Older kernels do not wait on a non-blocking descriptor, and none does for a racing rename or
     * a send that was told not to. */
    if (result == -EAGAIN && !cancelled)
        return os_call_is_pollable(&call->os) ? enqueue(self, call, POLLING_ONCE) : CALL_OFFLOAD;
    /* A pipe that has been spliced refuses the flags that it took before. */
    if (result == -EOPNOTSUPP && !cancelled && call->os.descriptor &&
        call->os.descriptor->type == PRO_HANDLE_PIPE) {
        call->os.descriptor->traits |= TRAIT_LACKS_NOWAIT;
        return attempt(self, call, false);
    }
    if (result == -ENOBUFS && call->os.code == CALL_READ_POOLED)
        self->buffers.ran_out = true;
    return result;
}

/* The kernel cannot find a request that it is about to try again, and that one may then go back to
 * waiting. It cannot find one that is with a disk either, but that ends by itself.
 *
 * The call may be gone by now. Answers come in order, so if it is not, it is the first unanswered.
 */
static void after_cancel(uring *self, uint64_t target, int result) {
    list_link *first = self->unanswered.first;
    backend_call *call = first ? CONTAINER_OF(first, backend_call, link) : NULL;
    if (!call || (uintptr_t)call != target)
        return;
    bool missed = result == -ENOENT && os_call_is_pollable(&call->os);
    move_to(self, call, missed ? STAGE_CANCEL_WANTED : STAGE_CANCEL_ANSWERED);
}

static void complete(uring *self, const struct io_uring_cqe *completion) {
    bool more = completion->flags & IORING_CQE_F_MORE;
    if (completion->user_data == URING_WAKER)
        self->waker_armed = more;
    if (completion->user_data == URING_WAKER || completion->user_data == URING_IGNORED)
        return;
    if (completion->user_data & URING_CANCEL_BIT) {
        after_cancel(self, completion->user_data - URING_CANCEL_BIT, completion->res);
        return;
    }

    backend_call *call = io_uring_cqe_get_data(completion);
    if (more && call->polling) {
        after_edge(self, call, completion->res);
        return;
    }
    if (call->os.code == CALL_READ_POOLED)
        call->os.data = pro__uring_buffers_claim(self, completion->flags);
    int64_t outcome = completion->res;
    if (!more) {
        bool cancelled = call->stage != STAGE_IN_KERNEL;
        move_to(self, call, STAGE_IDLE);
        outcome = outcome_of(self, call, completion->res, cancelled);
    }
    if (outcome != CALL_PENDING)
        self->backend.config.report(call, outcome, more);
}

/* A poll, unlike a read, leaves the kernel no pointer into memory that we will free. */
static void prepare_waker(uring *self, struct io_uring_sqe *entry) {
    io_uring_prep_poll_multishot(entry, (int)self->backend.config.waker->fd, POLLIN);
    entry->user_data = URING_WAKER;
    self->waker_armed = true;
}

static void prepare_first(uring *self, struct io_uring_sqe *entry, const list *calls) {
    backend_call *call = CONTAINER_OF(calls->first, backend_call, link);
    if (calls == &self->cancels) {
        io_uring_prep_cancel(entry, call, 0);
        entry->user_data = (uintptr_t)call | URING_CANCEL_BIT;
        move_to(self, call, STAGE_CANCEL_SENT);
        return;
    }
    if (uring_is_stream_send(&call->os))
        self->backend.config.last_call(call);
    pro__uring_prepare(self, entry, call);
    if (call->os.code <= CALL_WRITE_MESSAGE)
        pro__uring_use_slot(self, entry, port_of(call));
    move_to(self, call, STAGE_IN_KERNEL);
}

static int next_entry(uring *self, struct io_uring_sqe **entry) {
    int error = 0;
    while (!error && !(*entry = io_uring_get_sqe(&self->ring)))
        error = pro__uring_submit(self);
    return error;
}

static bool first_goes_to_a_disk(const list *calls) {
    const os_descriptor *file = CONTAINER_OF(calls->first, backend_call, link)->os.descriptor;
    return file && os_is_direct(file);
}

/* The kernel holds a submission's transfers back until it has prepared them all, and the disk
 * idles meanwhile. So the first goes alone, the next two together, and the rest in small groups. */
static bool starts_a_group(unsigned transfers_before) {
    return transfers_before == 1 ||
           transfers_before % DIRECT_TRANSFERS_PER_ENTER == DIRECT_TRANSFERS_PER_ENTER - 1;
}

static int prepare_list(uring *self, const list *calls, size_t most) {
    unsigned transfers = 0;
    for (struct io_uring_sqe *entry; most && !list_is_empty(calls); most--) {
        int error = 0;
        if (first_goes_to_a_disk(calls) && starts_a_group(transfers++))
            error = pro__uring_submit(self);
        if (!error)
            error = next_entry(self, &entry);
        if (error)
            return error;
        prepare_first(self, entry, calls);
    }
    return 0;
}

/* Leaves the last ringful for the wait to submit. */
static int fill_ring(uring *self) {
    struct io_uring_sqe *entry = NULL;
    int error = self->waker_armed ? 0 : next_entry(self, &entry);
    if (entry)
        prepare_waker(self, entry);
    if (!error)
        error = prepare_list(self, &self->cancels, SIZE_MAX);
    if (!error)
        error = prepare_list(self, &self->backlog, SIZE_MAX);
    return error ? error : prepare_list(self, &self->receives, RECEIVES_PER_ENTER);
}

/* Receives are left for the next turn only if this one has completions to attend to. */
static int exchange(uring *self, pro_time timeout) {
    for (;;) {
        int error = fill_ring(self);
        bool is_last = list_is_empty(&self->receives);
        if (!error || uring_is_congested(error))
            error = pro__uring_submit_and_wait(self, error || !is_last ? 0 : timeout);
        if (error || is_last || io_uring_cq_ready(&self->ring))
            return error;
    }
}

int pro__uring_wait(backend *base, pro_time timeout) {
    uring *self = uring_of(base);
    pro__uring_buffers_refill(self);
    /* Out of memory, the kernel drops a completion, and says so once but not whose. Every later
     * wait fails too, or it could be a wait for that one. */
    int error = exchange(self, self->lost_a_completion ? 0 : timeout);
    self->lost_a_completion |= error == -EBADR;

    unsigned head;
    unsigned count = 0;
    struct io_uring_cqe *completion;
    /* Only those that are there now, since a polling thread could add more without end. */
    unsigned ready = io_uring_cq_ready(&self->ring);
    io_uring_for_each_cqe (&self->ring, head, completion) {
        if (count == ready)
            break;
        complete(self, completion);
        count++;
    }
    io_uring_cq_advance(&self->ring, count);
    if (self->lost_a_completion)
        return -ENOMEM;
    return uring_is_congested(error) ? 0 : error;
}
