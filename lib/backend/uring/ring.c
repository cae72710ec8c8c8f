/* Entering the kernel. liburing 2.3's own wrappers cannot pass newer flags, and would unregister
 * the ring from whichever thread happened to destroy it. */
#include "backend/uring/uring.h"

#include <errno.h>
#include <signal.h>

/* Makes the prepared entries visible to the kernel, and says how many it has yet to take. */
static unsigned publish(uring *self, unsigned *flags) {
    struct io_uring_sq *queue = &self->ring.sq;
    backend_counts *counts = &self->backend.counts;
    unsigned fresh = queue->sqe_tail - queue->sqe_head;
    counts->submissions += fresh;
    if (fresh > counts->largest_submission)
        counts->largest_submission = fresh;
    queue->sqe_head = queue->sqe_tail;
    if (!uring_has(self, PRO_FEATURE_SQPOLL)) {
        io_uring_smp_store_release(queue->ktail, queue->sqe_tail);
        return io_uring_sq_ready(&self->ring);
    }
    /* Ordered, or the polling thread could fall asleep between this store and this load. */
    __atomic_store_n(queue->ktail, queue->sqe_tail, __ATOMIC_SEQ_CST);
    unsigned waiting = io_uring_sq_ready(&self->ring);
    if (waiting && __atomic_load_n(queue->kflags, __ATOMIC_SEQ_CST) & IORING_SQ_NEED_WAKEUP)
        *flags |= IORING_ENTER_SQ_WAKEUP;
    return waiting;
}

static int enter(uring *self, unsigned submissions, unsigned completions, unsigned flags,
                 struct io_uring_getevents_arg *limit) {
    backend_counts *counts = &self->backend.counts;
    counts->system_calls++;
    counts->submission_batches += submissions != 0;
    int outcome =
        io_uring_enter2((unsigned)self->enter_fd, submissions, completions,
                        flags | self->enter_flags, (sigset_t *)limit, limit ? sizeof *limit : 0);
    return outcome >= 0 || outcome == -ETIME || outcome == -EINTR ? 0 : outcome;
}

int pro__uring_submit(uring *self) {
    unsigned flags = uring_has(self, PRO_FEATURE_SQPOLL) ? IORING_ENTER_SQ_WAIT : 0;
    unsigned submissions = publish(self, &flags);
    return enter(self, submissions, 0, flags, NULL);
}

int pro__uring_submit_and_wait(uring *self, pro_time timeout) {
    unsigned flags = 0;
    unsigned submissions = publish(self, &flags);
    if (timeout == 0) {
        bool must_submit = uring_has(self, PRO_FEATURE_SQPOLL) ? flags : submissions;
        if (!must_submit && !uring_holds_completions(self))
            return 0;
        return enter(self, submissions, 0, flags | IORING_ENTER_GETEVENTS, NULL);
    }
    flags |= IORING_ENTER_GETEVENTS;
    if (uring_has(self, PRO_FEATURE_NO_IOWAIT))
        flags |= URING_ENTER_NO_IOWAIT;
    if (timeout == PRO_FOREVER)
        return enter(self, submissions, 1, flags, NULL);
    struct __kernel_timespec duration = {timeout / PRO_SECOND, timeout % PRO_SECOND};
    struct io_uring_getevents_arg limit = {.ts = (uintptr_t)&duration};
    return enter(self, submissions, 1, flags | IORING_ENTER_EXT_ARG, &limit);
}

/* The waker's poll ends when the completion queue overflows. */
static bool needs_submit_before_sleep(backend *base) {
    return !uring_of(base)->waker_armed;
}

static bool has_unsent(backend *base) {
    uring *self = uring_of(base);
    return needs_submit_before_sleep(base) || !list_is_empty(&self->backlog) ||
           !list_is_empty(&self->receives) || !list_is_empty(&self->cancels) ||
           self->polls.cancels_wanted ||
           (!uring_has(self, PRO_FEATURE_SQPOLL) && io_uring_sq_ready(&self->ring));
}

const backend_hosting pro__uring_hosting = {.has_unsent = has_unsent,
                                            .needs_submit_before_sleep = needs_submit_before_sleep};
