/* Sending and receiving a datagram with its address. */
#include "requests/stream/datagram_queue.h"
#include "requests/stream/stream.h"

#include <proactor/socket.h>

enum {
    ARG_DATA,
    ARG_SIZE,
    ARG_ADDRESS
};

#define FULL_RECEIVER_RETRY PRO_MILLISECOND

typedef struct datagram {
    os_message message;
    pro_iovec piece;
    pro_address destination;
} datagram;

static int prepare_datagram(pro_op *prepared) {
    op *self = op_of(prepared);
    datagram *state = self->state;
    const pro_arg *args = self->request.args;
    if (!moves_datagrams(self))
        return os_is_socket(&self->request.handle->io.descriptor) ? PRO_EINVAL : PRO_ENOTSOCK;
    state->piece = (pro_iovec){args[ARG_DATA].pointer, (size_t)args[ARG_SIZE].size};
    state->message =
        (os_message){.pieces = &state->piece, .count = 1, .address = args[ARG_ADDRESS].pointer};
    return state->piece.data || !state->piece.size ? 0 : PRO_EINVAL;
}

static int prepare_send_to(pro_op *prepared) {
    datagram *state = op_of(prepared)->state;
    int error = prepare_datagram(prepared);
    if (error)
        return error;
    if (pro_address_family(state->message.address) == PRO_FAMILY_NONE)
        return PRO_EINVAL;
    state->destination = *state->message.address;
    state->message.address = &state->destination;
    return 0;
}

static os_call *describe(op *self, os_call_code code) {
    datagram *state = self->state;
    os_call *call = call_describe(self, code);
    call->data = &state->message;
    call->size = state->piece.size;
    return call;
}

static void start_call(op *self, os_call_code code) {
    if (!pro__move_queued_datagrams(self, code, describe)) {
        describe(self, code);
        pro__call_issue(self);
    }
}

static void start_receive(pro_op *started) {
    op *self = op_of(started);
    const os_message *message = &((datagram *)self->state)->message;
    if (pro__take_unread(self, message->pieces, message->count)) {
        if (message->address) /* a pooled receive does not keep the sender */
            *message->address = (pro_address){0};
    } else if (!pro__take_kept_end(self)) {
        start_call(self, CALL_READ_MESSAGE);
    }
}

static bool receive_step(op *self, int64_t outcome) {
    datagram *state = self->state;
    if (outcome >= 0)
        pro__os_message_received(&state->message);
    pro__end_read(self, outcome, state->piece.size);
    return false;
}

static void send_now(op *self) {
    start_call(self, CALL_WRITE_MESSAGE);
}

static void start_send(pro_op *started) {
    send_now(op_of(started));
}

static bool send_step(op *self, int64_t outcome) {
    if (outcome != -EBUSY)
        return pro__count_written(self, outcome, ((datagram *)self->state)->piece.size);
    if (self->cancel_reason)
        pro__op_end(self, PRO_ECANCELED);
    else
        pro__op_set_alarm(self, backend_now() + FULL_RECEIVER_RETRY);
    return false;
}

static pro_request with_address(const core_class *kind, pro_handle *socket, const void *data,
                                size_t size, const pro_address *address) {
    return (pro_request){.kind = &kind->request,
                         .handle = socket,
                         .args = {{.constant = data}, {.size = size}, {.constant = address}}};
}

pro_request pro_recv_from(pro_handle *socket, void *data, size_t size, pro_address *from) {
    static const core_class kind = {
        .request = {CALL_CLASS("recv_from", PRO_CLASS_READS, prepare_datagram, start_receive,
                               pro__call_cancel),
                    .state_size = sizeof(datagram)},
        .step = receive_step};
    return with_address(&kind, socket, data, size, from);
}

pro_request pro_send_to(pro_handle *socket, const void *data, size_t size,
                        const pro_address *address) {
    static const core_class kind = {
        .request = {CALL_CLASS("send_to", PRO_CLASS_WRITES, prepare_send_to, start_send,
                               pro__call_cancel),
                    .state_size = sizeof(datagram)},
        .step = send_step,
        .alarm = send_now};
    return with_address(&kind, socket, data, size, address);
}
