/* One wait of the loop: fill the ring from the lists of calls, enter the kernel, and take the
 * completions. */
#include "backend/uring/stages.h"

#include <poll.h>

#define STANDING_TIMEOUT (100 * PRO_MILLISECOND)

enum {
    /* Answering a few receives before making the next finds each socket and buffer still in the
     * CPU's cache. */
    RECEIVES_PER_ENTER = 32,
    DIRECT_TRANSFERS_PER_ENTER = 4,
    /* The standing timeout wakes the loop once in vain, which only many waits repay. */
    WAITS_BEFORE_STANDING_TIMEOUT = 256
};

/* Filling the ring */

static inline void prepare(uring *self, backend_call *call) {
    struct io_uring_sqe *entry = uring_take_entry(self);
    bool is_transfer = call->entry == ENTRY_RECEIVE || call->entry == ENTRY_SEND;
    if (is_transfer && call->os.code <= CALL_WRITE)
        uring_prepare_stream_transfer(entry, call);
    else
        pro__uring_prepare(self, entry, call);
    if (call->os.code <= CALL_WRITE_MESSAGE)
        uring_use_fixed_file(self, entry, io_of(call));
}

/* A poll, unlike a read, leaves the kernel no pointer into memory that we will free. */
static int prepare_waker(uring *self) {
    int error = uring_make_room(self);
    if (error)
        return error;
    struct io_uring_sqe *entry = uring_take_entry(self);
    io_uring_prep_poll_multishot(entry, (int)self->backend.config.waker->fd, POLLIN);
    entry->user_data = URING_WAKER;
    self->waker_armed = true;
    return 0;
}

static int prepare_cancels(uring *self) {
    int error = self->polls.cancels_wanted ? pro__uring_cancel_polls(self) : 0;
    while (!error && !list_is_empty(&self->cancels) && !(error = uring_make_room(self))) {
        backend_call *call = first_of(&self->cancels);
        struct io_uring_sqe *entry = uring_take_entry(self);
        io_uring_prep_cancel(entry, call, 0);
        entry->user_data = (uintptr_t)call | URING_TAG_CANCEL;
        move_first(self, call, STAGE_CANCEL_WANTED, STAGE_CANCEL_SENT);
    }
    return error;
}

/* The kernel holds a submission's transfers back until it has prepared them all, and the disk
 * idles meanwhile. So the first goes alone, the next two together, and the rest in small groups. */
static bool starts_a_group(const os_call *call, unsigned *transfers) {
    if (!call->descriptor || !os_is_direct(call->descriptor))
        return false;
    unsigned before = (*transfers)++;
    return before == 1 || before % DIRECT_TRANSFERS_PER_ENTER == DIRECT_TRANSFERS_PER_ENTER - 1;
}

static int prepare_backlog(uring *self) {
    for (unsigned transfers = 0; !list_is_empty(&self->backlog);) {
        backend_call *call = first_of(&self->backlog);
        bool starts_group = call->entry == ENTRY_CALL && starts_a_group(&call->os, &transfers);
        int error = starts_group ? pro__uring_submit(self) : 0;
        if (error || (error = uring_make_room(self)))
            return error;
        if (call->entry == ENTRY_MULTISHOT_POLL) {
            if (pro__uring_add_poll(self, io_of(call))) {
                move_first(self, call, STAGE_BACKLOG, STAGE_PARKED);
                continue;
            }
            call->entry = ENTRY_POLL;
        }
        if (call->os.flags & CALL_BLOCKS_OTHERS && call->entry == ENTRY_SEND)
            self->backend.config.before_send(call);
        move_first(self, call, STAGE_BACKLOG, STAGE_IN_KERNEL);
        prepare(self, call);
    }
    return 0;
}

static int prepare_receives(uring *self) {
    for (int left = RECEIVES_PER_ENTER; left && !list_is_empty(&self->receives); left--) {
        int error = uring_make_room(self);
        if (error)
            return error;
        backend_call *call = first_of(&self->receives);
        if (io_of(call)->ring.last_read_was_bulk) {
            report(self, call, pro__uring_receive_directly(self, call));
            break;
        }
        int refusal = backend_attach_buffer(&self->backend, call);
        if (refusal) {
            move_first(self, call, STAGE_RECEIVE_BACKLOG, STAGE_IDLE);
            report(self, call, refusal);
            continue;
        }
        move_first(self, call, STAGE_RECEIVE_BACKLOG, STAGE_IN_KERNEL);
        io_of(call)->ring.drained = true;
        prepare(self, call);
    }
    return 0;
}

/* Leaves the last ringful for the wait to submit. */
static int fill_ring(uring *self) {
    int error = self->waker_armed ? 0 : prepare_waker(self);
    if (!error)
        error = prepare_cancels(self);
    if (!error)
        error = prepare_backlog(self);
    return error ? error : prepare_receives(self);
}

/* Waiting */

/* The only call that there is to make, if it is a socket transfer that cannot wait. A system call
 * of its own costs less than a batch of one. */
static inline backend_call *lone_transfer(uring *self) {
    list_link *send = self->backlog.first;
    list_link *receive = self->receives.first;
    list_link *link = send ? send : receive;
    if (!link || link->next || (send && receive))
        return NULL;
    backend_call *call = CONTAINER_OF(link, backend_call, link);
    if ((send && call->entry != ENTRY_SEND) || !list_is_empty(&self->cancels) ||
        !self->waker_armed || uring_has(self, PRO_FEATURE_SQPOLL) ||
        io_uring_sq_ready(&self->ring) || io_uring_cq_ready(&self->ring) ||
        uring_holds_completions(self))
        return NULL;
    return call;
}

OUT_OF_LINE static void prepare_standing_timeout(uring *self) {
    static const struct __kernel_timespec duration = {.tv_nsec = STANDING_TIMEOUT};
    struct io_uring_sqe *entry = uring_take_entry(self);
    io_uring_prep_rw(IORING_OP_TIMEOUT, entry, -1, &duration, 1, 0);
    entry->user_data = URING_STANDING_TIMEOUT;
    self->has_standing_timeout = true;
    self->long_waits = 0;
}

/* For a wait with a timeout the kernel starts and cancels a timer, which a request on a lone
 * connection notices. So a busy loop keeps one short timeout in the ring. However long ago that was
 * submitted, it ends any longer wait in time.
 *
 * Unless completions are deferred, its end could interrupt a system call of the program's. */
static inline pro_time own_timeout(uring *self, pro_time timeout) {
    if (timeout < STANDING_TIMEOUT || timeout == PRO_FOREVER ||
        !uring_has(self, PRO_FEATURE_DEFER_TASKRUN))
        return timeout;
    if (!self->has_standing_timeout && ++self->long_waits >= WAITS_BEFORE_STANDING_TIMEOUT &&
        io_uring_sq_space_left(&self->ring))
        prepare_standing_timeout(self);
    return self->has_standing_timeout ? PRO_FOREVER : timeout;
}

static int exchange(uring *self, pro_time timeout) {
    bool has_receives = !list_is_empty(&self->receives);
    int error = fill_ring(self);
    if (!error || uring_is_congested(error))
        error = pro__uring_submit_and_wait(self,
                                           error || has_receives ? 0 : own_timeout(self, timeout));
    /* Out of memory, the kernel drops a completion, and says so once but not whose. Every later
     * wait fails too, or it could be a wait for that one. */
    self->lost_a_completion |= error == -EBADR;
    pro__uring_complete_all(self);
    return error;
}

/* Receives are left for the next turn only if this one has outcomes to attend to. */
int pro__uring_wait(backend *base, pro_time timeout) {
    uring *self = uring_of(base);
    self->reported = false;
    self->direct_receiver = NULL;
    int error = 0;
    do {
        backend_call *lone = lone_transfer(self);
        if (!lone)
            error = exchange(self, self->lost_a_completion ? 0 : timeout);
        else if (lone->entry == ENTRY_SEND)
            report(self, lone, pro__uring_send_directly(self, lone));
        else
            report(self, lone, pro__uring_receive_directly(self, lone));
    } while (!error && !self->reported && !list_is_empty(&self->receives));
    base->has_more = !list_is_empty(&self->receives) || uring_holds_completions(self);
    if (self->lost_a_completion)
        return -ENOMEM;
    return uring_is_congested(error) ? 0 : error;
}
