/* Sending a payload: a pro_write that drops a reference when it ends. Its hooks are those of that
 * write, so it is batched, checked and cancelled in the same way. */
#include "requests/stream/stream.h"

#include <proactor/io.h>
#include <proactor/payload.h>

/* The argument in which a write keeps the owner of its memory, as pro_send does. */
enum {
    ARG_PAYLOAD = 3
};

static const core_class *plain_write(void) {
    return (const core_class *)pro_write(NULL, NULL, 0).kind;
}

static int prepare(pro_op *prepared) {
    return plain_write()->request.prepare(prepared);
}

static void start(pro_op *started) {
    plain_write()->request.start(started);
}

static void start_common(op *self) {
    plain_write()->start_common(self);
}

static bool step(op *self, int64_t outcome) {
    return plain_write()->step(self, outcome);
}

static size_t unwritten(const op *self, pro_iovec *pieces, size_t room) {
    return plain_write()->unwritten(self, pieces, room);
}

static void discard(const pro_request *request) {
    pro_payload_release(request->args[ARG_PAYLOAD].pointer);
}

static void dispose(pro_op *finished) {
    discard(&op_of(finished)->request);
}

pro_request pro_send_payload(pro_handle *handle, pro_payload *payload) {
    static const core_class kind = {
        .request = {CALL_CLASS("send_payload",
                               PRO_CLASS_WRITES | CLASS_HAS_COMMON_START | CLASS_CAN_GATHER,
                               prepare, start, pro__cancel_write),
                    .dispose = dispose, .discard = discard},
        .step = step,
        .unwritten = unwritten,
        .start_common = start_common};
    if (!payload)
        return pro_fail(PRO_EINVAL);
    pro_request request = pro_write(handle, payload->data, payload->size);
    request.kind = &kind.request;
    request.args[ARG_PAYLOAD].pointer = payload;
    return request;
}
