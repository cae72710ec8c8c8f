#include "core/call.h"
#include "core/layer.h"

/* EAGAIN gets here from a worker, whose descriptor is full or empty again. It is also the error of
 * a thread that cannot start, and trying again for that would spin. */
static bool was_interrupted(const op *self, int64_t outcome) {
    const os_call *call = &self->call.os;
    return outcome == -EINTR ||
           (outcome == -EAGAIN && !self->no_worker && os_call_is_pollable(call));
}

static inline bool is_on_file(const os_call *call) {
    const os_descriptor *descriptor = call->descriptor;
    if (!descriptor)
        return call->code == CALL_OPEN || os_call_has_file_args(call);
    return (descriptor->type == PRO_HANDLE_FILE || descriptor->type == PRO_HANDLE_DIRECTORY) &&
           call->code != CALL_POLL;
}

static inline int64_t start_in_backend(op *self) {
    backend *chosen = self->loop->backend;
    return chosen->methods.start(chosen, &self->call);
}

static inline bool is_untracked_on_file(const op *self) {
    return UNLIKELY(self->calling) && !self->tracked && is_on_file(&self->call.os);
}

/* An op may be there twice, or have gone on to another kind of call. */
void pro__calls_track_new(pro_loop *loop) {
    new_file_calls *calls = &loop->new_file_calls;
    for (op **each = calls->ops, **end = each + calls->count; each < end; each++)
        if (is_untracked_on_file(*each))
            loop->hooks->track_slow(*each);
    calls->count = 0;
}

/* The older calls go first, since their order shows which one holds up the others. */
OUT_OF_LINE static int64_t track_at_once(op *self) {
    pro__calls_track_new(self->loop);
    return self->loop->hooks->track_pending(self);
}

int64_t pro__call_start_on_file(op *self) {
    int64_t outcome = start_in_backend(self);
    return outcome == CALL_PENDING ? track_at_once(self) : outcome;
}

static inline int64_t begin_on_file(op *self) {
    if (UNLIKELY(self->loop->queues))
        return self->loop->hooks->enqueue(self);
    int64_t outcome = start_in_backend(self);
    if (outcome != CALL_PENDING)
        return outcome;
    new_file_calls *calls = &self->loop->new_file_calls;
    const os_descriptor *file = self->call.os.descriptor;
    if (UNLIKELY(calls->count >= calls->limit || (file && file->is_remote)))
        return track_at_once(self);
    calls->ops[calls->count++] = self;
    return CALL_PENDING;
}

__attribute__((always_inline)) static inline int64_t begin(op *self) {
    if (call_is_layered(self))
        return pro__layer_start(self);
    if (is_on_file(&self->call.os))
        return begin_on_file(self);
    if (queue_is_ordered(self->queue) && self->link.next) {
        self->call.os.flags |= CALL_BLOCKS_OTHERS;
        self->loop->hooks->gather(self);
    }
    return start_in_backend(self);
}

/* True if the call is to be made again. */
static bool step(op *self, int64_t outcome) {
    bool interrupted = was_interrupted(self, outcome);
    if (self->gathers)
        return self->loop->hooks->gather_step(self, outcome, interrupted);
    return interrupted || op_class(self)->step(self, outcome);
}

static inline int64_t show_trackers(op *self, int64_t outcome) {
    do
        outcome = self->tracker->methods->take_outcome(self, outcome);
    while (self->tracked && outcome != CALL_OFFLOAD);
    return outcome;
}

/* `unmade` says that the outcome is that of a search for a worker or for memory. */
static inline void take_outcome(op *self, int64_t outcome, bool unmade) {
    for (;; unmade = false) {
        if (UNLIKELY(self->tracked) && outcome != CALL_PENDING)
            outcome = show_trackers(self, outcome);
        if (outcome == CALL_OFFLOAD) {
            unmade = true;
            outcome = self->cancel_reason ? -ECANCELED : self->loop->hooks->offload(self);
            if (outcome != CALL_PENDING && self->tracked)
                show_trackers(self, outcome);
        }
        self->calling = outcome == CALL_PENDING;
        if (self->calling)
            return;
        if (outcome < 0) {
            if (outcome == CALL_ENDED)
                return;
            self->no_worker = unmade || outcome == CALL_NO_MEMORY;
            outcome = outcome == CALL_NO_MEMORY ? -ENOMEM : outcome;
            backend_detach_buffer(self->loop->backend, &self->call);
        }
        if (!step(self, outcome))
            return;
        if (outcome == -EAGAIN)
            self->call.os.flags |= CALL_WAIT_FIRST;
        outcome = self->cancel_reason ? -ECANCELED : begin(self);
    }
}

OUT_OF_LINE void pro__call_resume(op *self, int64_t outcome) {
    take_outcome(self, outcome, false);
}

void pro__call_fail_offload(op *self, int64_t error) {
    take_outcome(self, error, true);
}

OUT_OF_LINE static void call_again(op *self) {
    pro__call_resume(self, self->cancel_reason ? -ECANCELED : begin(self));
}

static inline void take_success(op *self, int64_t outcome) {
    self->calling = false;
    if (op_class(self)->step(self, outcome))
        call_again(self);
}

/* No tracker changes a success. */
OUT_OF_LINE static void take_unusual_report(op *self, int64_t outcome) {
    if (outcome < 0 || self->gathers) {
        pro__call_resume(self, outcome);
        return;
    }
    do
        self->tracker->methods->take_outcome(self, outcome);
    while (self->tracked);
    take_success(self, outcome);
}

/* Most calls are one op's own, and succeed. */
void pro__call_report(backend_call *call, int64_t outcome) {
    op *self = CONTAINER_OF(call, op, call);
    if (UNLIKELY(outcome < 0 || self->gathers || self->tracked))
        take_unusual_report(self, outcome);
    else
        take_success(self, outcome);
}

void pro__call_issue(op *self) {
    call_take_start(self, begin(self));
}

bool pro__call_cancel_in_backend(op *self) {
    backend *chosen = self->loop->backend;
    return chosen->methods.cancel(chosen, &self->call);
}

void pro__call_stop(op *self) {
    /* The op may be delivered before the next wait. */
    if (self->loop->new_file_calls.count && is_untracked_on_file(self))
        pro__calls_track_new(self->loop);
    if (self->tracked) {
        if (self->tracker->methods->withdraw(self))
            pro__call_resume(self, -ECANCELED);
    } else if (self->calling && call_is_layered(self)) {
        pro__layer_withdraw(self);
        pro__call_resume(self, -ECANCELED);
    } else if (self->calling && pro__call_cancel_in_backend(self)) {
        pro__call_resume(self, -ECANCELED);
    }
}

void pro__call_cancel(pro_op *cancelled) {
    op *self = op_of(cancelled);
    if (self->calling)
        pro__call_stop(self);
    else
        pro__op_end(self, PRO_ECANCELED);
}

bool pro__call_step_once(op *self, int64_t outcome) {
    pro__op_end_native(self, outcome);
    return false;
}
