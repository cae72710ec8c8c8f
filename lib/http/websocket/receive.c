/* The requests that receive messages. */
#include "websocket.h"

static pro_websocket *websocket_of(const pro_op *op) {
    return *(pro_websocket **)pro_op_state(op);
}

static pro_result take_message(pro_websocket *self) {
    pro_result result = pro_result_of_pointer(self->message, pro__websocket_message_free);
    result.bytes = self->message->size;
    self->message = NULL;
    self->is_delivering = self->is_fiber_busy = true;
    return result;
}

static void finish(pro_websocket *self, pro_result result) {
    pro_op_finish(self->receiver, result);
    self->receiver = NULL;
}

void pro__websocket_serve_receiver(pro_websocket *self) {
    if (!self->receiver)
        return;
    if (self->message && pro_request_repeats(*pro_op_request(self->receiver))) {
        pro_op_offer(self->receiver);
    } else if (self->message) {
        finish(self, take_message(self));
        pro__websocket_schedule(self); /* behind the handler */
    } else if (self->input_error) {
        finish(self, pro_result_of_error(self->input_error));
    }
}

static int prepare(pro_op *op) {
    return pro__websocket_prepare(op, pro_op_state(op));
}

static void start(pro_op *op) {
    pro_websocket *self = websocket_of(op);
    if (self->receiver && self->receiver != op) {
        pro_op_finish(op, pro_result_of_error(PRO_EBUSY));
        return;
    }
    self->receiver = op;
    self->is_fiber_busy = false;
    pro__websocket_serve_receiver(self);
}

static bool take(pro_op *op, pro_result *result) {
    pro_websocket *self = websocket_of(op);
    if (!self->message)
        return false;
    *result = take_message(self);
    pro__websocket_schedule(self);
    return true;
}

static void cancel(pro_op *op) {
    finish(websocket_of(op), pro_result_of_error(PRO_ECANCELED));
}

static void dispose(pro_op *op) {
    if (websocket_of(op))
        pro__websocket_unreference(websocket_of(op));
}

#define RECEIVE_HOOKS                                                                              \
    .state_size = sizeof(pro_websocket *), .prepare = prepare, .start = start, .cancel = cancel,   \
    .dispose = dispose

pro_request pro_websocket_recv(pro_websocket *socket) {
    static const pro_class kind = {.name = "websocket_recv", RECEIVE_HOOKS};
    return (pro_request){.kind = &kind, .args[ARG_WEBSOCKET].pointer = socket};
}

pro_request pro_websocket_recv_each(pro_websocket *socket) {
    static const pro_class kind = {.name = "websocket_recv_each", RECEIVE_HOOKS, .take = take};
    return (pro_request){.kind = &kind, .args[ARG_WEBSOCKET].pointer = socket};
}
