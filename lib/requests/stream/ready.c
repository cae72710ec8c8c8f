/* Readiness as a request. Every result comes from a fresh look, which makes it level-triggered. */
#include "requests/stream/stream.h"

#include <proactor/ready.h>

enum {
    ARG_INTEREST,
    ARG_SEEN,
    ARG_RANK /* how many like it come just before it in the handle's queue */
};

/* The kernel searches for each poll that it cancels, so thousands would take quadratic time. Past
 * this many on one handle, an op waits for the one before it to end. */
enum {
    POLLS_PER_HANDLE = 64
};

#define INTERESTS ((unsigned)(PRO_READABLE | PRO_WRITABLE))

static unsigned interest_of(const op *self) {
    return (unsigned)self->request.args[ARG_INTEREST].size;
}

static int check_interest(pro_op *prepared) {
    return interest_of(op_of(prepared)) & ~INTERESTS ? PRO_EINVAL : 0;
}

/* The kernel does not know of what the handle has received and not delivered. */
static bool is_readable_already(const op *self) {
    return interest_of(self) & PRO_READABLE && handle_has_kept_input(self->request.handle);
}

static bool is_readiness(const op *self) {
    return self->request.kind->flags & CLASS_READINESS;
}

/* Whether the op has a poll of its own, or can count on one that is before it. */
static bool is_waiting_for(const op *self, unsigned interest) {
    return is_readiness(self) && !op_repeats(self) && self->phase == OP_STARTED &&
           !self->cancel_reason && interest_of(self) == interest;
}

static uint64_t rank_of(const op *self) {
    const op *before = CONTAINER_OF(self->link.previous, op, link);
    bool follows = op_behind(before) == self && is_waiting_for(before, interest_of(self));
    return follows ? before->request.args[ARG_RANK].size + 1 : 0;
}

static void check_readiness(op *self) {
    if (self->calling || self->paused || !interest_of(self))
        return;
    self->request.args[ARG_RANK].size = rank_of(self);
    if (self->request.args[ARG_RANK].size >= POLLS_PER_HANDLE)
        return;
    call_describe(self, CALL_POLL)->events = (uint8_t)interest_of(self);
    if (is_readable_already(self))
        op_class(self)->step(self, PRO_READABLE);
    else
        pro__call_issue(self);
}

static void pass_on_poll(pro_op *ended) {
    op *next = op_behind(op_of(ended));
    if (next && is_readiness(next) && next->phase == OP_STARTED && !next->cancel_reason &&
        next->request.args[ARG_RANK].size >= POLLS_PER_HANDLE)
        check_readiness(next);
}

static void start_ready(pro_op *started) {
    op *self = op_of(started);
    self->request.args[ARG_SEEN].size = 0;
    /* A file answers at once, and should still do so only once per turn. */
    if (self->request.handle->io.descriptor.traits & TRAIT_UNPOLLABLE)
        pro__op_set_alarm(self, 0);
    else
        check_readiness(self);
}

/* The interest may have changed since the call was made. */
static bool take_events(pro_op *readiness, pro_result *result) {
    const op *self = op_of(readiness);
    unsigned interest = interest_of(self);
    unsigned seen = (unsigned)self->request.args[ARG_SEEN].size;
    unsigned trouble = seen & ~INTERESTS;
    unsigned events = trouble ? trouble | interest : seen & interest;
    if (!interest || !events)
        return false;
    result->type = PRO_VALUE_NUMBER;
    result->number = events;
    return true;
}

static bool ready_step(op *self, int64_t outcome) {
    self->request.args[ARG_SEEN].size = outcome > 0 ? (uint64_t)outcome : 0;
    if (outcome < 0 && outcome != -ECANCELED)
        pro__op_end_native(self, outcome);
    else if (!op_repeats(self) && take_events(op_public(self), &self->result))
        pro__op_end(self, 0);
    else if (self->cancel_reason)
        pro__op_end(self, PRO_ECANCELED);
    else if (op_repeats(self) && outcome > 0)
        pro_op_offer(op_public(self));
    else
        check_readiness(self);
    return false;
}

static const core_class ready_class = {.request = {.name = "ready",
                                                   .flags = PRO_CLASS_HANDLE | CLASS_READINESS,
                                                   .prepare = check_interest,
                                                   .start = start_ready,
                                                   .cancel = pro__call_cancel,
                                                   .dispose = pass_on_poll},
                                       .step = ready_step,
                                       .alarm = check_readiness};

static const core_class ready_each_class = {.request = {.name = "ready_each",
                                                        .flags = PRO_CLASS_HANDLE | CLASS_READINESS,
                                                        .prepare = check_interest,
                                                        .start = start_ready,
                                                        .cancel = pro__call_cancel,
                                                        .take = take_events},
                                            .step = ready_step,
                                            .alarm = check_readiness};

void pro__readiness_check_again(pro_handle *handle) {
    LIST_FOR_EACH (link, &handle->queues[QUEUE_UNORDERED]) {
        op *each = CONTAINER_OF(link, op, link);
        if (is_readiness(each) && each->calling && is_readable_already(each))
            pro__call_stop(each);
    }
}

pro_request pro_ready(pro_handle *handle, unsigned interest) {
    return (pro_request){
        .kind = &ready_class.request, .handle = handle, .args = {{.size = interest}}};
}

pro_request pro_ready_each(pro_handle *handle, unsigned interest) {
    return (pro_request){
        .kind = &ready_each_class.request, .handle = handle, .args = {{.size = interest}}};
}

int pro_set_interest(pro_op *readiness, unsigned interest) {
    op *self = op_of(readiness);
    if (!pro_in_flight(readiness) || !is_readiness(self) || interest & ~INTERESTS)
        return PRO_EINVAL;
    bool changed = interest != interest_of(self);
    self->request.args[ARG_INTEREST].size = interest;
    if (!changed || self->phase != OP_STARTED || self->cancel_reason)
        return 0;
    if (self->calling)
        pro__call_stop(self);
    else
        start_ready(readiness);
    pass_on_poll(readiness);
    return 0;
}
