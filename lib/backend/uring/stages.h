/* The stages of a call on io_uring, and the list that holds it in each. */
#ifndef PROACTOR_BACKEND_URING_STAGES_H
#define PROACTOR_BACKEND_URING_STAGES_H

#include "backend/uring/uring.h"

typedef enum call_stage {
    STAGE_IDLE,
    STAGE_PARKED, /* in its backend_io's `waiting`, until the multishot poll reports */
    STAGE_BACKLOG,
    STAGE_RECEIVE_BACKLOG,
    STAGE_IN_KERNEL,
    STAGE_CANCEL_WANTED,
    STAGE_CANCEL_SENT,
    STAGE_CANCEL_ANSWERED
} call_stage;

static inline list *list_for(uring *self, backend_call *call, call_stage stage) {
    switch (stage) {
    case STAGE_PARKED:
        return &io_of(call)->waiting;
    case STAGE_BACKLOG:
        return &self->backlog;
    case STAGE_RECEIVE_BACKLOG:
        return &self->receives;
    case STAGE_CANCEL_WANTED:
        return &self->cancels;
    case STAGE_CANCEL_SENT:
        return &self->unanswered;
    default:
        return NULL;
    }
}

static inline void move(uring *self, backend_call *call, call_stage from, call_stage to) {
    if (list_for(self, call, from))
        list_remove(list_for(self, call, from), &call->link);
    if (list_for(self, call, to))
        list_append(list_for(self, call, to), &call->link);
    call->stage = to;
}

/* The call must be the first in the list of its stage. */
static inline void move_first(uring *self, backend_call *call, call_stage from, call_stage to) {
    list_remove_first(list_for(self, call, from));
    move(self, call, STAGE_IDLE, to);
}

static inline backend_call *first_of(const list *calls) {
    return CONTAINER_OF(calls->first, backend_call, link);
}

static inline void report(uring *self, backend_call *call, int64_t outcome) {
    if (outcome == CALL_PENDING)
        return;
    self->reported = true;
    self->backend.config.report(call, outcome);
}

#endif
