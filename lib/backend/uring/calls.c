/* The life of a call on io_uring.
 *
 * Calls wait in a list and get their ring entries only when the loop is about to enter the kernel.
 * So a full ring is just a longer list, and an early cancel is a removal from it. A late cancel
 * cannot hit the next use of the same call either: it leaves its list when the call completes, and
 * once in the ring it is ahead of anything that is submitted afterwards.
 *
 * A receive on a busy stream socket waits here, not in the kernel. The socket's multishot poll says
 * when data has come, and only then does the receive get a buffer and an entry that never waits. */
#include "backend/uring/stages.h"
#include "os/linux/linux.h"
#include "os/polling.h"

#include <poll.h>

enum {
    /* After a receive of this size, the answer should come next, while the data is in the cache. */
    BULK_SIZE = 32 << 10,
    /* Removing a multishot poll takes a system call, which a short connection would not repay. */
    WAITS_BEFORE_MULTISHOT = 3
};

OUT_OF_LINE static void move_to(uring *self, backend_call *call, call_stage stage) {
    move(self, call, call->stage, stage);
}

static inline int64_t enqueue(uring *self, backend_call *call, uring_entry entry) {
    call->entry = entry;
    call->seen = 0;
    move(self, call, STAGE_IDLE, entry == ENTRY_RECEIVE ? STAGE_RECEIVE_BACKLOG : STAGE_BACKLOG);
    return CALL_PENDING;
}

/* Receiving from a stream socket */

static bool is_stream_receive(const os_call *call) {
    return (call->code == CALL_READ || call->code == CALL_READ_MESSAGE) &&
           call->descriptor->type == PRO_HANDLE_STREAM_SOCKET;
}

/* A read into the caller's memory can wait in the kernel. A pooled one must not hold its buffer
 * meanwhile, so it polls first, unless the socket is likely to have more. */
OUT_OF_LINE static int64_t receive_without_multishot(uring *self, backend_call *call,
                                                     uring_io *io) {
    bool pooled = call->os.flags & CALL_POOLED;
    if (pooled && (io->filled_last_read || call->os.flags & CALL_TRY_FIRST))
        return enqueue(self, call, ENTRY_RECEIVE);
    if (io->waits < WAITS_BEFORE_MULTISHOT)
        io->waits++;
    else if (uring_has(self, PRO_FEATURE_MULTISHOT_POLL))
        return enqueue(self, call, ENTRY_MULTISHOT_POLL);
    return enqueue(self, call, pooled ? ENTRY_POLL : ENTRY_CALL);
}

static inline int64_t start_receive(uring *self, backend_call *call) {
    uring_io *io = &io_of(call)->ring;
    if (!io->poll_number)
        return receive_without_multishot(self, call, io);
    if (!io->drained)
        return enqueue(self, call, ENTRY_RECEIVE);
    move(self, call, STAGE_IDLE, STAGE_PARKED);
    return CALL_PENDING;
}

/* `drained` is set before a receive, so that a report from the poll can clear it at any time after.
 * It stays set only if the receive is known to have left nothing behind. */
static inline int64_t after_receive(uring *self, backend_call *call, int64_t outcome,
                                    bool left_input) {
    backend_io *io = io_of(call);
    io->ring.filled_last_read = outcome == (int64_t)call->os.size;
    if (outcome == -EAGAIN) {
        call->os.flags &= (uint8_t)~CALL_TRY_FIRST;
        backend_detach_buffer(&self->backend, call);
        return start_receive(self, call);
    }
    io->ring.last_read_was_bulk = outcome >= BULK_SIZE;
    if (left_input || io->ring.hung_up || !os_read_was_short(&call->os, outcome))
        io->ring.drained = false;
    return outcome;
}

static inline void after_multishot_poll(uring *self, const struct io_uring_cqe *completion) {
    backend_io *io = uring_polled_io(self, completion->user_data);
    if (!(completion->flags & IORING_CQE_F_MORE))
        pro__uring_poll_ended(self, completion->user_data);
    if (!io)
        return;
    io->ring.drained = false;
    if (completion->res > 0 && completion->res & (POLLRDHUP | POLLHUP | POLLERR))
        io->ring.hung_up = true;
    if (io->waiting.first) {
        backend_call *call = first_of(&io->waiting);
        call->entry = ENTRY_RECEIVE;
        move_first(self, call, STAGE_PARKED, STAGE_RECEIVE_BACKLOG);
    }
}

/* Starting and cancelling */

static int64_t attempt(uring *self, backend_call *call, bool seen_ready) {
    int64_t outcome = backend_attempt(&self->backend, call, seen_ready);
    return outcome == -EAGAIN || outcome == CALL_UNSURE ? enqueue(self, call, ENTRY_POLL) : outcome;
}

/* An entry accepts one client in a turn. Any that came with it are then taken directly.
 *
 * The kernel wakes only one of a listener's accept entries. If that one is then cancelled, no other
 * hears of the client. It wakes every poll, so a shared listener waits with one of those. */
static int64_t start_accept(uring *self, backend_call *call) {
    backend_io *io = io_of(call);
    if (!io->ring.drained && io->descriptor.traits & TRAIT_NONBLOCKING) {
        int64_t outcome = backend_attempt(&self->backend, call, false);
        if (outcome != -EAGAIN)
            return outcome;
        io->ring.drained = true;
    }
    unsigned shared = TRAIT_SHARED | TRAIT_NONBLOCKING;
    bool polls = (io->descriptor.traits & shared) == shared;
    return enqueue(self, call, polls ? ENTRY_POLL : ENTRY_CALL);
}

OUT_OF_LINE static int64_t start_other(uring *self, backend_call *call) {
    if (call->os.code == CALL_ACCEPT)
        return start_accept(self, call);
    if (!uring_is_stream_send(&call->os) && pro__uring_is_native(self, &call->os))
        return enqueue(self, call, ENTRY_CALL);
    if (call->os.code == CALL_POLL)
        return os_call_is_pollable(&call->os) ? enqueue(self, call, ENTRY_POLL) : call->os.events;
    if (call->os.flags & CALL_WAIT_FIRST && os_call_is_pollable(&call->os))
        return enqueue(self, call, ENTRY_POLL);
    return attempt(self, call, false);
}

/* The reply to a receive that was made directly has nothing to be batched with either. A second
 * write shows that waiting would have let both go out together. */
OUT_OF_LINE static int64_t start_reply(uring *self, backend_call *call) {
    uring_io *io = &io_of(call)->ring;
    if (self->direct_replies++)
        io->writes_in_bursts = true;
    return io->writes_in_bursts ? enqueue(self, call, ENTRY_SEND) : attempt(self, call, false);
}

int64_t pro__uring_start(backend *base, backend_call *call) {
    uring *self = uring_of(base);
    if (is_stream_receive(&call->os))
        return start_receive(self, call);
    if (uring_is_stream_send(&call->os) && !(call->os.flags & CALL_WAIT_FIRST))
        return io_of(call) == self->direct_receiver ? start_reply(self, call)
                                                    : enqueue(self, call, ENTRY_SEND);
    return start_other(self, call);
}

bool pro__uring_cancel(backend *base, backend_call *call) {
    call->seen = 0;
    bool withdrawn = call->stage < STAGE_IN_KERNEL;
    if (withdrawn || call->stage == STAGE_IN_KERNEL)
        move_to(uring_of(base), call, withdrawn ? STAGE_IDLE : STAGE_CANCEL_WANTED);
    return withdrawn;
}

/* An entry that the kernel has taken refers to the open file. One that it has not, which takes a
 * polling thread or a failed submission, still refers to the number. */
void pro__uring_forget(backend *base, backend_io *io) {
    uring *self = uring_of(base);
    bool owned = io->descriptor.traits & TRAIT_OWNED;
    self->direct_receiver = NULL;
    bool held_open = io->ring.poll_number || io->ring.registered;
    /* Only its own thread can make the ring let go. The peer should not have to wait for that. */
    if (held_open && self->owner != pro__os_thread_id()) {
        if (owned && !(io->descriptor.traits & TRAIT_SHARED))
            shutdown((int)io->descriptor.fd, SHUT_RDWR);
        return;
    }
    pro__uring_remove_poll(self, io);
    pro__uring_unregister_file(self, io);
    if (owned)
        return; /* closed only after its calls have been reported */
    if (io->ring.counts_unread)
        pro__linux_count_unread((int)io->descriptor.fd, false);
    bool has_polling_thread = uring_has(self, PRO_FEATURE_SQPOLL);
    for (int error = 0; io_uring_sq_ready(&self->ring); error = pro__uring_submit(self))
        if (error && !(has_polling_thread && uring_is_congested(error)))
            break;
}

/* Completions */

static unsigned events_in(const backend_call *call, int result) {
    return backend_events_for(call, os_events_from_poll((unsigned)result));
}

/* A poll reports a half-close whether asked to or not. To a call that waits to write that is no
 * news, and another poll would repeat it at once. One that repeats reports only changes. */
static int64_t after_poll(uring *self, backend_call *call, unsigned events) {
    if (!events)
        return enqueue(self, call, ENTRY_POLL_FOR_CHANGE);
    if (is_stream_receive(&call->os))
        return enqueue(self, call, ENTRY_RECEIVE);
    if (call->os.code == CALL_ACCEPT)
        io_of(call)->ring.drained = false;
    return call->os.code == CALL_POLL ? events : attempt(self, call, true);
}

/* The call goes on once its repeating poll has been taken down. */
static void after_change(uring *self, backend_call *call, int result) {
    if (call->stage == STAGE_IN_KERNEL && events_in(call, result)) {
        call->seen = (uint8_t)events_in(call, result);
        move_to(self, call, STAGE_CANCEL_WANTED);
    }
}

static int64_t outcome_of(uring *self, backend_call *call, int result, bool cancelled) {
    if (call->seen)
        return after_poll(self, call, call->seen);
    bool polled = call->entry == ENTRY_POLL || call->entry == ENTRY_POLL_FOR_CHANGE;
    if (polled && result >= 0)
        return cancelled ? -ECANCELED : after_poll(self, call, events_in(call, result));
    /* Older kernels do not wait on a non-blocking descriptor, and none does for a racing rename or
     * a send that was told not to. */
    if (result == -EAGAIN && !cancelled)
        return os_call_is_pollable(&call->os) ? enqueue(self, call, ENTRY_POLL) : CALL_OFFLOAD;
    /* A pipe that has been spliced refuses the flags that it took before. */
    if (result == -EOPNOTSUPP && !cancelled && call->os.descriptor &&
        call->os.descriptor->type == PRO_HANDLE_PIPE) {
        call->os.descriptor->traits |= TRAIT_LACKS_NOWAIT;
        return attempt(self, call, false);
    }
    if (call->entry == ENTRY_RECEIVE || (call->os.code == CALL_ACCEPT && result >= 0))
        io_of(call)->ring.drained = false;
    return result;
}

/* The kernel cannot find a request that it is about to try again, and that one may then go back to
 * waiting. It cannot find one that is with a disk either, but that ends by itself.
 *
 * The call may be gone by now. Answers come in order, so if it is not, it is the first unanswered.
 */
OUT_OF_LINE static void after_cancel(uring *self, uint64_t target, int result) {
    list_link *first = self->unanswered.first;
    backend_call *call = first ? CONTAINER_OF(first, backend_call, link) : NULL;
    if (!call || (uintptr_t)call != target)
        return;
    bool missed = result == -ENOENT && os_call_is_pollable(&call->os);
    move_to(self, call, missed ? STAGE_CANCEL_WANTED : STAGE_CANCEL_ANSWERED);
}

OUT_OF_LINE static void complete_other(uring *self, backend_call *call,
                                       const struct io_uring_cqe *completion) {
    if (completion->flags & IORING_CQE_F_MORE) {
        after_change(self, call, completion->res);
        return;
    }
    bool cancelled = call->stage != STAGE_IN_KERNEL;
    move_to(self, call, STAGE_IDLE);
    report(self, call, outcome_of(self, call, completion->res, cancelled));
}

static inline void complete_call(uring *self, const struct io_uring_cqe *completion) {
    backend_call *call = io_uring_cqe_get_data(completion);
    int64_t outcome = completion->res;
    bool is_receive = call->entry == ENTRY_RECEIVE;
    if (call->stage != STAGE_IN_KERNEL ||
        !(is_receive || (call->entry == ENTRY_SEND && outcome >= 0))) {
        complete_other(self, call, completion);
        return;
    }
    call->stage = STAGE_IDLE;
    if (is_receive)
        outcome =
            after_receive(self, call, outcome, completion->flags & IORING_CQE_F_SOCK_NONEMPTY);
    report(self, call, outcome);
}

static inline void complete(uring *self, const struct io_uring_cqe *completion) {
    uring_tag tag = completion->user_data & URING_TAG_MASK;
    if (tag == URING_TAG_CALL)
        complete_call(self, completion);
    else if (tag == URING_TAG_POLL)
        after_multishot_poll(self, completion);
    else if (tag == URING_TAG_CANCEL)
        after_cancel(self, completion->user_data - URING_TAG_CANCEL, completion->res);
    else if (completion->user_data == URING_WAKER)
        self->waker_armed = completion->flags & IORING_CQE_F_MORE;
    else if (completion->user_data == URING_STANDING_TIMEOUT)
        self->has_standing_timeout = false;
}

/* Only those that are there now, since a polling thread could add more without end. */
void pro__uring_complete_all(uring *self) {
    const struct io_uring_cq *queue = &self->ring.cq;
    unsigned count = io_uring_cq_ready(&self->ring);
    unsigned head = *queue->khead;
    for (unsigned i = 0; i < count; i++)
        complete(self, &queue->cqes[(head + i) & queue->ring_mask]);
    io_uring_cq_advance(&self->ring, count);
}

/* Transfers that are made without the ring */

int64_t pro__uring_send_directly(uring *self, backend_call *call) {
    if (call->os.flags & CALL_BLOCKS_OTHERS)
        self->backend.config.before_send(call);
    move_first(self, call, STAGE_BACKLOG, STAGE_IDLE);
    return attempt(self, call, false);
}

/* A read also stops short at TCP's urgent mark, and the poll cannot tell of that. So where a poll
 * is relied on, the read asks the kernel what it has left behind, as the ring's own reads do. */
int64_t pro__uring_receive_directly(uring *self, backend_call *call) {
    backend_io *io = io_of(call);
    move_first(self, call, STAGE_RECEIVE_BACKLOG, STAGE_IDLE);
    int refusal = backend_attach_buffer(&self->backend, call);
    if (refusal)
        return refusal;
    self->direct_receiver = io;
    self->direct_replies = 0;
    bool left_input = io->ring.poll_number;
    if (left_input && !io->ring.counts_unread && io->descriptor.traits & TRAIT_TCP)
        io->ring.counts_unread = pro__linux_count_unread((int)io->descriptor.fd, true);
    io->ring.drained = true;
    self->backend.counts.system_calls++;
    int64_t outcome = io->ring.counts_unread && call->os.code == CALL_READ
                          ? pro__linux_receive(&call->os, &left_input)
                          : pro__os_try(&call->os, true);
    return after_receive(self, call, outcome, left_input);
}
