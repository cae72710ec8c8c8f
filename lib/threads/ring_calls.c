/* File calls that the backend has taken. io_uring gives those that block to its kernel workers,
 * where they wait behind any that are stuck. */
#include "threads/loop_threads.h"

static lane_call *call_of(const op *self) {
    return CONTAINER_OF(self->tracker, lane_call, tracker);
}

static void untrack(op *self) {
    lane_call *call = call_of(self);
    lane_remove(call);
    call_untrack(self);
    memory_give_small(&self->loop->memory, call, sizeof *call);
}

static int64_t take_outcome(op *self, int64_t outcome) {
    bool recalled = call_of(self)->recalled;
    if (call_of(self)->lane->stalled)
        lanes_check_soon(&self->loop->threads->lanes);
    untrack(self);
    return recalled && (outcome == -ECANCELED || outcome == -EAGAIN) ? CALL_OFFLOAD : outcome;
}

static bool is_read(const os_call *call) {
    return call->code == CALL_READ || call->code == CALL_READ_MESSAGE;
}

/* FUSE ignores the ring's request not to block, and would wait for its server inside the
 * submission. A sync always goes to a kernel worker. */
static bool could_block_submission(const os_call *call) {
    return call->descriptor && call->descriptor->is_remote && call->code != CALL_SYNC;
}

/* NULL if there is no memory. */
static lane_call *track(op *self) {
    static const tracker_methods methods = {.state = "in kernel",
                                            .withdraw = pro__call_cancel_in_backend,
                                            .take_outcome = take_outcome};
    lane_call *call = memory_take_small(&self->loop->memory, sizeof *call);
    if (!call)
        return NULL;
    const os_call *made = &self->call.os;
    uint16_t tag = made->descriptor ? made->descriptor->device : 0;
    call->op = self;
    call->devices = (device_pair){{tag, tag}};
    call->has_devices = made->code != CALL_OPEN; /* a path may lead anywhere */
    call->recalled = false;
    call_track(self, &call->tracker, &methods);
    lane_add(&self->loop->threads->lanes.ring, call);
    return call;
}

/* Even a lone call is checked: the core may sleep with the next one still untracked. */
void pro__ring_track_slow(op *self) {
    if (track(self))
        lanes_check_soon(&self->loop->threads->lanes);
}

int64_t pro__ring_track(op *self) {
    loop_lanes *lanes = &self->loop->threads->lanes;
    const os_call *made = &self->call.os;
    if (could_block_submission(made) && pro__call_cancel_in_backend(self))
        return CALL_OFFLOAD;
    lane_call *call = track(self);
    if (!call)
        return CALL_PENDING;
    if (lanes->ring.count > 1 || !self->loop->queues) /* with queues, every call comes here */
        lanes_check_soon(lanes);
    /* Most reads need no kernel worker. One that does is recalled at the next check. */
    if (LIKELY(!lanes->ring.stalled) || is_read(made) || lane_is_for(&lanes->ring, call))
        return CALL_PENDING;
    call->recalled = true;
    if (!pro__call_cancel_in_backend(self))
        return CALL_PENDING;
    untrack(self);
    return CALL_OFFLOAD;
}

void pro__ring_recall(loop_lanes *lanes) {
    LIST_FOR_EACH (link, &lanes->ring.calls) {
        lane_call *call = CONTAINER_OF(link, lane_call, link);
        if (call->recalled || lane_is_for(&lanes->ring, call))
            continue;
        call->recalled = true;
        if (pro__call_cancel_in_backend(call->op))
            pro__call_report(&call->op->call, -ECANCELED);
    }
}
