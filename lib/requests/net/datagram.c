/* Sending and receiving datagrams with an address, or with a whole pro_datagram_info. */
#include "requests/stream/datagram_queue.h"
#include "requests/stream/stream.h"

enum {
    ARG_DATA,
    ARG_SIZE,
    ARG_ADDRESS /* or the info */
};

#define FULL_RECEIVER_RETRY PRO_MILLISECOND
/* A long run of datagrams lets the loop's other work in after this many. */
#define SEGMENTS_PER_TURN 128

/* The state of a receive, and the start of that of a send. */
typedef struct datagram {
    os_message message;
    os_control control;
    pro_iovec piece;
} datagram;

typedef struct addressed_send {
    datagram datagram;
    pro_address destination;
} addressed_send;

typedef struct described_send {
    datagram datagram;
    pro_datagram_info info;
    size_t segments_in_turn;
} described_send;

static size_t size_of(const op *self) {
    return (size_t)self->request.args[ARG_SIZE].size;
}

static int prepare_message(op *self, pro_address *address, pro_datagram_info *info) {
    datagram *state = self->state;
    if (!moves_datagrams(self))
        return os_is_socket(&self->request.handle->io.descriptor) ? PRO_EINVAL : PRO_ENOTSOCK;
    state->piece = (pro_iovec){self->request.args[ARG_DATA].pointer, size_of(self)};
    state->control.info = info;
    state->message = (os_message){.pieces = &state->piece,
                                  .count = 1,
                                  .address = address,
                                  .control = info ? &state->control : NULL};
    return state->piece.data || !state->piece.size ? 0 : PRO_EINVAL;
}

static os_call *describe(op *self, os_call_code code) {
    datagram *state = self->state;
    os_call *call = call_describe(self, code);
    call->data = &state->message;
    call->size = state->piece.size;
    call->flags = state->message.control ? CALL_WITH_CONTROL : 0;
    return call;
}

static void start_call(op *self, os_call_code code) {
    if (!pro__move_queued_datagrams(self, code, describe)) {
        describe(self, code);
        pro__call_issue(self);
    }
}

/* Receiving */

static int prepare_recv_from(pro_op *prepared) {
    op *self = op_of(prepared);
    return prepare_message(self, self->request.args[ARG_ADDRESS].pointer, NULL);
}

static int prepare_recv_datagrams(pro_op *prepared) {
    op *self = op_of(prepared);
    pro_datagram_info *info = self->request.args[ARG_ADDRESS].pointer;
    return info ? prepare_message(self, &info->peer, info) : PRO_EINVAL;
}

static void start_receive(pro_op *started) {
    op *self = op_of(started);
    const datagram *state = self->state;
    if (pro__take_unread(self, &state->piece, 1)) { /* a pooled receive keeps only the data */
        if (state->control.info)
            *state->control.info = (pro_datagram_info){0};
        else if (state->message.address)
            *state->message.address = (pro_address){0};
    } else if (!pro__take_kept_end(self)) {
        start_call(self, CALL_READ_MESSAGE);
    }
}

static bool receive_step(op *self, int64_t outcome) {
    if (outcome >= 0)
        pro__os_message_received(&((datagram *)self->state)->message);
    pro__end_read(self, outcome, size_of(self));
    return false;
}

/* Sending */

static int prepare_send_to(pro_op *prepared) {
    op *self = op_of(prepared);
    addressed_send *state = self->state;
    const pro_address *address = self->request.args[ARG_ADDRESS].constant;
    int error = prepare_message(self, &state->destination, NULL);
    if (error || pro_address_family(address) == PRO_FAMILY_NONE)
        return error ? error : PRO_EINVAL;
    state->destination = *address;
    return 0;
}

static bool is_zero_or_valid(const pro_address *address) {
    return !address->size || pro_address_family(address) != PRO_FAMILY_NONE;
}

static int prepare_send_datagrams(pro_op *prepared) {
    op *self = op_of(prepared);
    described_send *state = self->state;
    const pro_datagram_info *info = self->request.args[ARG_ADDRESS].constant;
    if (!info || !is_zero_or_valid(&info->peer) || !is_zero_or_valid(&info->local))
        return PRO_EINVAL;
    state->info = *info;
    int error = prepare_message(self, info->peer.size ? &state->info.peer : NULL, &state->info);
    /* A run may be of any length, so one call is shown only as many datagrams as it can take. */
    if (info->segment_size && state->datagram.piece.size > CALL_SIZE_MAX)
        state->datagram.piece.size = CALL_SIZE_MAX;
    return error;
}

static void send_now(op *self) {
    start_call(self, CALL_WRITE_MESSAGE);
}

static void start_send(pro_op *started) {
    send_now(op_of(started));
}

/* Points the call at the datagrams that are left after `sent` more bytes. */
static void advance(op *self, size_t sent) {
    described_send *state = self->state;
    pro_iovec *piece = &state->datagram.piece;
    size_t left = size_of(self) - (size_t)self->result.bytes;
    *piece = (pro_iovec){(char *)piece->data + sent, left < CALL_SIZE_MAX ? left : CALL_SIZE_MAX};
    os_call *call = describe(self, CALL_WRITE_MESSAGE);
    state->segments_in_turn += sent / state->info.segment_size;
    if (state->segments_in_turn >= SEGMENTS_PER_TURN) {
        state->segments_in_turn = 0;
        call->flags |= CALL_WAIT_FIRST;
    }
}

static bool send_step(op *self, int64_t outcome) {
    if (outcome == -EBUSY) {
        if (self->cancel_reason)
            pro__op_end(self, PRO_ECANCELED);
        else
            pro__op_set_alarm(self, backend_now() + FULL_RECEIVER_RETRY);
        return false;
    }
    bool more = pro__count_written(self, outcome, size_of(self));
    if (more && os_is_segmented(&((datagram *)self->state)->message))
        advance(self, (size_t)outcome);
    return more;
}

/* The requests */

#define RECEIVE_CLASS(name, prepare)                                                               \
    {                                                                                              \
        .request = {CALL_CLASS(name, PRO_CLASS_READS, prepare, start_receive, pro__call_cancel),   \
                    .state_size = sizeof(datagram)},                                               \
        .step = receive_step                                                                       \
    }
#define SEND_CLASS(name, prepare, state)                                                           \
    {                                                                                              \
        .request = {CALL_CLASS(name, PRO_CLASS_WRITES, prepare, start_send, pro__call_cancel),     \
                    .state_size = sizeof(state)},                                                  \
        .step = send_step, .alarm = send_now                                                       \
    }

static pro_request request_of(const core_class *kind, pro_handle *socket, const void *data,
                              size_t size, const void *address) {
    return (pro_request){.kind = &kind->request,
                         .handle = socket,
                         .args = {{.constant = data}, {.size = size}, {.constant = address}}};
}

pro_request pro_recv_from(pro_handle *socket, void *data, size_t size, pro_address *from) {
    static const core_class kind = RECEIVE_CLASS("recv_from", prepare_recv_from);
    return request_of(&kind, socket, data, size, from);
}

pro_request pro_recv_datagrams(pro_handle *socket, void *data, size_t size,
                               pro_datagram_info *info) {
    static const core_class kind = RECEIVE_CLASS("recv_datagrams", prepare_recv_datagrams);
    return request_of(&kind, socket, data, size, info);
}

pro_request pro_send_to(pro_handle *socket, const void *data, size_t size,
                        const pro_address *address) {
    static const core_class kind = SEND_CLASS("send_to", prepare_send_to, addressed_send);
    return request_of(&kind, socket, data, size, address);
}

pro_request pro_send_datagrams(pro_handle *socket, const void *data, size_t size,
                               const pro_datagram_info *info) {
    static const core_class kind =
        SEND_CLASS("send_datagrams", prepare_send_datagrams, described_send);
    return request_of(&kind, socket, data, size, info);
}
