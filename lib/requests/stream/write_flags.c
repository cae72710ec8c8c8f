#include "requests/stream/write_flags.h"

#include "backend/compound.h"
#include "requests/stream/overlap.h"
#include "requests/stream/stream.h"

#define KNOWN_WRITE_FLAGS (PRO_WRITE_UNCACHED * 2U - 1)

pro_request pro_write_with(pro_request write, unsigned flags) {
    const pro_class *kind = pro__flagged_write_class(write.kind);
    kind = kind ? kind : pro__flagged_vectored_class(write.kind);
    if (!kind || flags & ~KNOWN_WRITE_FLAGS) {
        pro_request_discard(write);
        return pro_fail(PRO_EINVAL);
    }
    write.kind = kind;
    write.flags |= flags << WRITE_FLAGS_SHIFT;
    return write;
}

static int check_file(const op *self) {
    const pro_handle *handle = self->request.handle;
    const os_descriptor *file = &handle->io.descriptor;
    unsigned flags = write_flags_of(self);
    if (handle->layered || handle_type(handle) != PRO_HANDLE_FILE)
        return PRO_EINVAL;
    bool refused = (flags & PRO_WRITE_SYNC && file->traits & TRAIT_SYNC_FAILED) ||
                   (flags & PRO_WRITE_DURABLE && file->refuses_writes);
    return refused ? PRO_EUNSYNCED : 0;
}

static void follow_with_sync(os_call *call) {
    call->value &= ~(unsigned)WRITE_FLAGS_THAT_SYNC;
    call->events = call->code;
    call->code = CALL_WRITE_AND_SYNC;
}

static void add_flags(op *self) {
    os_call *call = &self->call.os;
    const os_descriptor *file = call->descriptor;
    call->value = write_flags_of(self);
    if (os_is_direct(file) || file->traits & TRAIT_LACKS_UNCACHED)
        call->value &= ~(unsigned)PRO_WRITE_UNCACHED;
    if (file->syncs_writes)
        call->value &= ~(unsigned)PRO_WRITE_DURABLE;
    if (call->value & PRO_WRITE_SYNC ||
        (call->value & PRO_WRITE_DURABLE && file->traits & TRAIT_LACKS_DURABLE))
        follow_with_sync(call);
}

/* Waking another thread, and being woken by it, adds a fifth to the time of a commit. */
static void issue(op *self) {
    if (pro__call_has_loop_to_itself(self))
        pro__call_report(&self->call, backend_perform(self->loop->backend, &self->call.os));
    else
        pro__call_issue(self);
}

/* An empty write makes its call only if it is to sync. */
void pro__write_flags_start(op *self) {
    int error = check_file(self);
    if (error)
        pro__op_end(self, error);
    if (error || !pro__begin_write(self))
        return;
    add_flags(self);
    if (self->call.os.size || write_flags_of(self) & PRO_WRITE_SYNC)
        issue(self);
    else
        pro__end_write(self, 0);
}

/* The system does not say which flag it lacks, so they go one by one, the newest first. Nothing can
 * stand in for PRO_WRITE_NO_WAIT, and with it a refusal proves nothing about the others. */
static bool drop_a_flag(os_call *call) {
    bool waits = !(call->value & PRO_WRITE_NO_WAIT);
    if (call->value & PRO_WRITE_UNCACHED) {
        call->value &= ~(unsigned)PRO_WRITE_UNCACHED;
        call->descriptor->traits |= waits ? TRAIT_LACKS_UNCACHED : 0;
        return true;
    }
    if (!waits || !(call->value & PRO_WRITE_DURABLE))
        return false;
    call->descriptor->traits |= TRAIT_LACKS_DURABLE;
    follow_with_sync(call);
    return true;
}

bool pro__write_flags_step(op *self, int64_t outcome) {
    os_call *call = &self->call.os;
    pro_arg *overlap = &self->request.args[WRITE_ARG_OVERLAP];
    if (outcome == -EOPNOTSUPP && drop_a_flag(call))
        return true;
    bool may_not_wait = call->value & PRO_WRITE_NO_WAIT;
    /* This is how older kernels refuse the flag for a buffered write. */
    if (outcome == -EINVAL && may_not_wait && !os_is_direct(call->descriptor))
        outcome = -EOPNOTSUPP;

    if (outcome < ONLY_SYNC_FAILED) {
        outcome -= ONLY_SYNC_FAILED;
        self->result.bytes += pro__size_to_write(call);
        if (outcome != -EINVAL)
            pro__overlap_sync_failed(overlap, outcome);
    } else if (overlap->pointer &&
               !(may_not_wait && (outcome == -EAGAIN || outcome == -EOPNOTSUPP))) {
        pro__overlap_write_failed(overlap, outcome);
    }
    pro__end_write(self, outcome);
    return false;
}
