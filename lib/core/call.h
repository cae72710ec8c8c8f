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

/* dispatch.c. True if pro_block_on waits for this op, and nothing else can need the loop until the
 * op ends. Its call may then block the loop's thread. */
bool pro__call_has_loop_to_itself(const op *self);

/* Hurries a call that is under way. `step` gets -ECANCELED, or the outcome that beat it. */
void pro__call_stop(op *self);

/* The `cancel` of a class that makes calls. */
void pro__call_cancel(pro_op *cancelled);

/* The `step` of a class whose call either works or fails. */
bool pro__call_step_once(op *self, int64_t outcome);

backend_report pro__call_report;

/* Trackers, and calls on files */

/* An outcome of loop_hooks' `enqueue`: there was no memory, and the call was never made. */
#define CALL_NO_MEMORY (INT64_MIN + 17)

static inline void call_track(op *self, call_tracker *tracker, const tracker_methods *methods) {
    *tracker = (call_tracker){methods, self->tracker};
    self->tracker = tracker;
    self->tracked = true;
}

static inline void call_untrack(op *self) {
    self->tracker = self->tracker->outer;
    self->tracked = self->tracker;
}

/* Gives a file call to the backend, without asking any queue. */
int64_t pro__call_start_on_file(op *self);

/* Empties the loop's `new_file_calls`, and has those tracked that the backend still has. */
void pro__calls_track_new(pro_loop *loop);

/* Goes on with a call from any outcome, such as that of starting one that a tracker kept back. */
void pro__call_resume(op *self, int64_t outcome);

/* Ends a call that was to go to a worker and found none. */
void pro__call_fail_offload(op *self, int64_t error);

/* The backend's `cancel`, as a tracker's `withdraw`. */
bool pro__call_cancel_in_backend(op *self);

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
