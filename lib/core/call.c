#include "core/call.h"
#include "core/layer.h"

/* EAGAIN gets here from a worker, whose descriptor is full or empty again. It is also the error of
 * a thread that cannot start, and trying again for that would spin. */
static bool was_interrupted(const op *self, int64_t outcome) {
    const os_call *call = &self->call.os;
    return outcome == -EINTR ||
           (outcome == -EAGAIN && !self->no_worker && os_call_is_pollable(call));
}

static inline int64_t begin(op *self) {
    if (call_is_layered(self))
        return pro__layer_start(self);
    if (queue_is_ordered(self->queue) && self->link.next) {
        self->call.os.flags |= CALL_BLOCKS_OTHERS;
        self->loop->hooks->gather(self);
    }
    backend *chosen = self->loop->backend;
    return chosen->methods.start(chosen, &self->call);
}

/* True if the call is to be made again. */
static bool step(op *self, int64_t outcome) {
    bool interrupted = was_interrupted(self, outcome);
    if (self->gathers)
        return self->loop->hooks->gather_step(self, outcome, interrupted);
    return interrupted || op_class(self)->step(self, outcome);
}

OUT_OF_LINE static void handle_outcome(op *self, int64_t outcome) {
    for (;;) {
        bool needs_worker = outcome == CALL_OFFLOAD;
        if (needs_worker)
            outcome = self->cancel_reason ? -ECANCELED : self->loop->hooks->offload(self);
        self->calling = outcome == CALL_PENDING;
        if (self->calling)
            return;
        if (outcome < 0) {
            if (outcome == CALL_ENDED)
                return;
            self->no_worker = needs_worker;
            backend_detach_buffer(self->loop->backend, &self->call);
        }
        if (!step(self, outcome))
            return;
        if (outcome == -EAGAIN)
            self->call.os.flags |= CALL_WAIT_FIRST;
        outcome = self->cancel_reason ? -ECANCELED : begin(self);
    }
}

OUT_OF_LINE static void call_again(op *self) {
    handle_outcome(self, self->cancel_reason ? -ECANCELED : begin(self));
}

/* Most calls are one op's own, and succeed. */
void pro__call_report(backend_call *call, int64_t outcome) {
    op *self = CONTAINER_OF(call, op, call);
    if (UNLIKELY(outcome < 0 || self->gathers)) {
        handle_outcome(self, outcome);
        return;
    }
    self->calling = false;
    if (op_class(self)->step(self, outcome))
        call_again(self);
}

void pro__call_issue(op *self) {
    call_take_start(self, begin(self));
}

void pro__call_stop(op *self) {
    backend *chosen = self->loop->backend;
    if (self->job) {
        if (self->loop->hooks->withdraw(self))
            handle_outcome(self, -ECANCELED);
    } else if (self->calling && call_is_layered(self)) {
        pro__layer_withdraw(self);
        handle_outcome(self, -ECANCELED);
    } else if (self->calling && chosen->methods.cancel(chosen, &self->call)) {
        handle_outcome(self, -ECANCELED);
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
