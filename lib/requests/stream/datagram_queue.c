#include "requests/stream/datagram_queue.h"

static bool is_queued_like(const op *other, const op *self) {
    return op_may_start(other) && other->request.kind == self->request.kind;
}

bool pro__move_queued_datagrams(op *self, os_call_code code,
                                os_call *(*describe)(op *self, os_call_code code)) {
    if (!is_queued_like(op_behind(self), self))
        return false;
    os_datagram datagrams[OS_DATAGRAMS_MAX];
    size_t count = 0;
    op *next = self;
    do {
        const os_call *call = describe(next, code);
        if (code == CALL_WRITE_MESSAGE && os_is_segmented(call->data))
            break;
        datagrams[count++].call = call;
        next = op_behind(next);
    } while (count < OS_DATAGRAMS_MAX && is_queued_like(next, self));
    if (count < 2)
        return false;

    size_t moved = (size_t)BACKEND_CALL(self->loop->backend, CALL_TRY_DATAGRAMS, .data = datagrams,
                                        .size = count);
    self->loop->backend->counts.system_calls += moved != 0;
    next = self;
    for (size_t i = 0; i < moved; i++, next = op_behind(next))
        op_class(next)->step(next, datagrams[i].outcome);
    return moved;
}
