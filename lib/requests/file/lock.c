/* Advisory locks. A blocking lock call cannot be cancelled and would keep its thread for as long as
 * the holder likes, so a waiter tries again on a timer instead. */
#include "requests/file/file_call.h"

#define FIRST_PAUSE PRO_MILLISECOND
#define LONGEST_PAUSE (50 * PRO_MILLISECOND)

enum {
    ARG_PAUSE = ARG_SIZE
};

static bool lock_step(op *self, int64_t outcome) {
    pro_arg *args = self->request.args;
    if (outcome != -EBUSY) {
        pro__op_end_native(self, outcome);
    } else if (!(args[ARG_FLAGS].size & PRO_LOCK_WAIT)) {
        pro__op_end(self, PRO_ELOCKED);
    } else if (self->cancel_reason) {
        pro__op_end(self, PRO_ECANCELED);
    } else {
        pro_time pause = args[ARG_PAUSE].number;
        pro__op_set_alarm(self, backend_now() + pause);
        args[ARG_PAUSE].number = pause < LONGEST_PAUSE / 2 ? pause * 2 : LONGEST_PAUSE;
    }
    return false;
}

static void try_again(op *self) {
    pro__file_call_start(op_public(self));
}

pro_request pro_lock_file(pro_handle *file, unsigned flags) {
    static const file_call_class kind = {.core = {.request = {.name = "lock_file",
                                                              .state_size = sizeof(file_call),
                                                              .flags = PRO_CLASS_HANDLE,
                                                              .prepare = pro__file_call_prepare,
                                                              .start = pro__file_call_start,
                                                              .cancel = pro__file_call_cancel,
                                                              .dispose = pro__file_call_dispose},
                                                  .step = lock_step,
                                                  .alarm = try_again},
                                         .code = CALL_LOCK};
    if (flags & ~(unsigned)(PRO_LOCK_SHARED | PRO_LOCK_WAIT))
        return pro_fail(PRO_EINVAL);
    return file_call_on_range(&kind, file, 0, FIRST_PAUSE, flags);
}

/* Unlocking, like closing, ignores cancels and works without memory or threads. */

static void start_unlock(pro_op *started) {
    op *self = op_of(started);
    /* A shielded op starts even on a closed handle, whose number may be another file's by now. */
    if (self->request.handle->state != HANDLE_OPEN) {
        pro__op_end(self, PRO_ECLOSED);
        return;
    }
    call_describe(self, CALL_UNLOCK);
    pro__call_issue(self);
}

static bool unlock_step(op *self, int64_t outcome) {
    /* It may wait for a server, but blocking is better than keeping the lock. */
    if (outcome < 0 && self->no_worker)
        outcome = backend_perform(self->loop->backend, &self->call.os);
    return pro__call_step_once(self, outcome);
}

pro_request pro_unlock_file(pro_handle *file) {
    static const core_class kind = {.request = {.name = "unlock_file",
                                                .flags = PRO_CLASS_HANDLE | PRO_CLASS_SHIELDED,
                                                .start = start_unlock},
                                    .step = unlock_step};
    return (pro_request){.kind = &kind.request, .handle = file};
}
