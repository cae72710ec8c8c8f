/* The parts of "wait for readiness, then make the call" that every backend needs. */
#include "backend/backend.h"

#include <proactor/ready.h>

#include <errno.h>

static int64_t try_call(backend *self, backend_call *call, bool seen_ready) {
    int64_t outcome = pro__os_try(&call->os, seen_ready);
    self->counts.system_calls += outcome > CALL_UNSURE;
    return outcome;
}

int64_t pro__backend_attempt(backend *self, backend_call *call, bool seen_ready) {
    if (call->os.code != CALL_READ_POOLED)
        return try_call(self, call, seen_ready);

    pool_buffer *buffer = pro__pool_take(self->config.pool);
    if (!buffer)
        return -ENOBUFS;
    call->os.data = buffer;
    int64_t outcome = try_call(self, call, seen_ready);
    if (outcome < 0 && outcome != CALL_OFFLOAD) {
        call->os.data = NULL;
        pro__pool_give(self->config.pool, buffer);
    }
    return outcome;
}

unsigned pro__backend_events_for(const backend_call *call, unsigned events) {
    unsigned interest = pro__os_call_interest(&call->os);
    unsigned trouble = events & (PRO_HANGUP | PRO_FAULT);
    return trouble ? trouble | interest : events & interest;
}
