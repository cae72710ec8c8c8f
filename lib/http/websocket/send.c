/* The ways to send a message. */
#include "websocket.h"

enum {
    ARG_TYPE = ARG_WEBSOCKET + 1,
    ARG_DATA,
    ARG_SIZE,
    ARG_PAYLOAD
};

typedef struct sending {
    pro_websocket *websocket;
    frame frame;
} sending;

/* A browser closes the connection over bad text, so one user's could disconnect all the others. */
static bool is_valid(int64_t type, const char *data, size_t size) {
    if (size && !data)
        return false;
    return type == PRO_WEBSOCKET_BINARY ||
           (type == PRO_WEBSOCKET_TEXT && utf8_is_valid(data, size));
}

static int prepare(pro_op *op) {
    const pro_arg *args = pro_op_request(op)->args;
    sending *self = pro_op_state(op);
    self->frame = (frame){.op = op,
                          .opcode = (uint8_t)args[ARG_TYPE].number,
                          .data = args[ARG_DATA].constant,
                          .size = (size_t)args[ARG_SIZE].size};
    if (!is_valid(args[ARG_TYPE].number, self->frame.data, self->frame.size))
        return PRO_EINVAL;
    return pro__websocket_prepare(op, &self->websocket);
}

static void start(pro_op *op) {
    sending *self = pro_op_state(op);
    if (self->websocket->phase == WEBSOCKET_OPEN)
        pro__websocket_queue_message(self->websocket, &self->frame);
    else
        pro_op_finish(op, pro_result_of_error(PRO_ECLOSED));
}

static void cancel(pro_op *op) {
    sending *self = pro_op_state(op);
    pro__websocket_withdraw(self->websocket, &self->frame);
}

static void discard(const pro_request *request) {
    pro_payload_release(request->args[ARG_PAYLOAD].pointer);
}

static void dispose(pro_op *op) {
    sending *self = pro_op_state(op);
    discard(pro_op_request(op));
    if (self->websocket)
        pro__websocket_unreference(self->websocket);
}

pro_request pro_websocket_send(pro_websocket *socket, pro_websocket_type type, const void *data,
                               size_t size) {
    static const pro_class kind = {.name = "websocket_send",
                                   .state_size = sizeof(sending),
                                   .prepare = prepare,
                                   .start = start,
                                   .cancel = cancel,
                                   .dispose = dispose,
                                   .discard = discard};
    pro_request request = {.kind = &kind};
    request.args[ARG_WEBSOCKET].pointer = socket;
    request.args[ARG_TYPE].number = type;
    request.args[ARG_DATA].constant = data;
    request.args[ARG_SIZE].size = size;
    return request;
}

pro_request pro_websocket_send_payload(pro_websocket *socket, pro_websocket_type type,
                                       pro_payload *payload) {
    if (!payload)
        return pro_fail(PRO_EINVAL);
    pro_request request = pro_websocket_send(socket, type, payload->data, payload->size);
    request.args[ARG_PAYLOAD].pointer = payload;
    return request;
}

int pro_websocket_try_send(pro_websocket *socket, pro_websocket_type type, pro_payload *payload) {
    if (!socket || !payload || !is_valid(type, payload->data, payload->size))
        return PRO_EINVAL;
    if (socket->phase != WEBSOCKET_OPEN)
        return PRO_ECLOSED;
    if (socket->queued && socket->queued + payload->size + FRAME_OVERHEAD > socket->queue_limit)
        return PRO_EFULL;
    frame *message = pro_loop_allocate(socket->loop, sizeof *message);
    if (!message)
        return PRO_ENOMEM;
    *message = (frame){.payload = pro_payload_retain(payload),
                       .opcode = (uint8_t)type,
                       .data = payload->data,
                       .size = payload->size};
    pro__websocket_queue_message(socket, message);
    return socket->phase == WEBSOCKET_OPEN ? 0 : PRO_ENOMEM;
}
