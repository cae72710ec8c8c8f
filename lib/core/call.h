/* An op's system call, wherever it is made: at once, by the backend, on a worker or by a layer. */
#ifndef PROACTOR_CORE_CALL_H
#define PROACTOR_CORE_CALL_H

#include "core/op.h"

#include <errno.h>

/* The fields that every pro_class of a request with a call has. */
#define CALL_CLASS(name_, flags_, prepare_, start_, cancel_)                                       \
    .name = (name_), .flags = (flags_), .prepare = (prepare_), .start = (start_),                  \
    .cancel = (cancel_)

/* Describes a call on the op's handle, if it has one. */
static inline os_call *call_describe(op *self, os_call_code code) {
    pro_handle *handle = self->request.handle;
    self->call.os = (os_call){.descriptor = handle ? &handle->io.descriptor : NULL,
                              .offset = CALL_NO_OFFSET,
                              .code = code};
    return &self->call.os;
}

/* Makes the call. Its outcome goes to the class's `step`, now or later. */
void pro__call_issue(op *self);

/* Hurries a call that is under way. `step` gets -ECANCELED, or the outcome that beat it. */
void pro__call_stop(op *self);

/* The `cancel` of a class that makes calls. */
void pro__call_cancel(pro_op *cancelled);

/* The `step` of a class whose call either works or fails. */
bool pro__call_step_once(op *self, int64_t outcome);

backend_report pro__call_report;

static inline void call_take_start(op *self, int64_t outcome) {
    if (outcome == CALL_PENDING)
        self->calling = true;
    else
        pro__call_report(&self->call, outcome);
}

/* call_describe and pro__call_issue in one, for a `start_common`. */
static inline void call_issue_common(op *self, os_call_code code, void *data, size_t size,
                                     unsigned flags) {
    self->call.os = (os_call){.descriptor = &self->request.handle->io.descriptor,
                              .data = data,
                              .size = size,
                              .offset = CALL_NO_OFFSET,
                              .code = code,
                              .flags = (uint8_t)flags};
    backend *chosen = self->loop->backend;
    call_take_start(self, chosen->methods.start(chosen, &self->call));
}

#endif
