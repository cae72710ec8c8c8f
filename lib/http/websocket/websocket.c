/* The life of a connection: opening, the closing handshake, and its end. */
#include "websocket.h"

#define PING_INTERVAL_DEFAULT (30 * PRO_SECOND)
#define TIMEOUT_DEFAULT (30 * PRO_SECOND)
#define CLOSE_TIME (5 * PRO_SECOND)

enum {
    LIMIT_DEFAULT = 1 << 20
};

/* ---- Memory ---- */

static void destroy(pro_websocket *self) {
    pro_loop *loop = self->loop;
    pro__websocket_message_free(self->message);
    if (self->close_reason)
        pro_loop_free(loop, self->close_reason, CONTROL_SIZE_MAX);
    pro_http_tunnel_close(self->tunnel);
    pro_loop_free(loop, self, sizeof *self + strlen(self->protocol) + 1);
    pro_loop_release(loop);
}

static void take_step(pro_task *task) {
    pro_websocket *self = CONTAINER_OF(task, pro_websocket, step);
    self->is_step_queued = false;
    if (!self->references) {
        destroy(self);
        return;
    }
    self->is_delivering = false;
    if (self->is_paused)
        pro__websocket_decode_input(self);
}

void pro__websocket_schedule(pro_websocket *self) {
    if (self->is_step_queued)
        return;
    self->is_step_queued = true;
    pro_defer(self->loop, &self->step);
}

/* Closing the tunnel may end the server's stop and call the program, which a hook must not do. */
void pro__websocket_unreference(pro_websocket *self) {
    if (--self->references)
        return;
    if (pro_loop_state_of(self->loop) == PRO_LOOP_CLOSED)
        destroy(self);
    else
        pro__websocket_schedule(self);
}

pro_websocket *pro__websocket_create(pro_loop *loop, const pro_websocket_options *options,
                                     pro_http_text agreed) {
    pro_websocket *self = pro_loop_allocate(loop, sizeof *self + agreed.size + 1);
    if (!self)
        return NULL;
    pro_loop_retain(loop);
    size_t message_limit = options->message_limit ? options->message_limit : LIMIT_DEFAULT;
    *self = (pro_websocket){
        .loop = loop,
        .references = 1,
        .step.run = take_step,
        .ping_interval = options->ping_interval ? options->ping_interval : PING_INTERVAL_DEFAULT,
        .timeout = options->timeout ? options->timeout : TIMEOUT_DEFAULT,
        .decoder.limit = smaller(message_limit, SIZE_MAX / 4),
        .queue_limit = options->queue_limit ? options->queue_limit : LIMIT_DEFAULT};
    memcpy(self->protocol, agreed.data, agreed.size);
    self->protocol[agreed.size] = '\0';
    return self;
}

int pro__websocket_prepare(pro_op *op, pro_websocket **self) {
    pro_websocket *named = pro_op_request(op)->args[ARG_WEBSOCKET].pointer;
    if (!named || named->loop != pro_op_loop(op))
        return PRO_EINVAL;
    named->references++;
    *self = named;
    return 0;
}

/* ---- Ending ---- */

/* A peer may send a message and close at once, and the work on that message should still finish. */
static void cancel_fiber(pro_websocket *self) {
    if (!self->fiber)
        return;
    if ((self->message || self->is_fiber_busy) && !self->is_stopping)
        pro_set_deadline(self->fiber, after_now(self->timeout));
    else
        pro_cancel(self->fiber);
}

void pro__websocket_end(pro_websocket *self, int error) {
    if (self->phase == WEBSOCKET_ENDED)
        return;
    self->phase = WEBSOCKET_ENDED;
    if (!self->close_code)
        self->close_code = CLOSE_ABNORMAL;
    pro__websocket_end_input(self, error);
    pro__websocket_drop_output(self, error);
    cancel_fiber(self);
    if (self->socket)
        pro_handle_close(self->socket);
}

void pro__websocket_reset(pro_websocket *self, int error) {
    if (self->phase != WEBSOCKET_ENDED)
        pro_socket_reset(self->socket);
    pro__websocket_end(self, error);
}

/* ---- The closing handshake ---- */

void pro__websocket_begin_close(pro_websocket *self, int code, const char *reason) {
    if (self->phase != WEBSOCKET_OPEN)
        return;
    self->phase = WEBSOCKET_CLOSING;
    self->close_code = (uint16_t)code;
    char data[CONTROL_SIZE_MAX] = {(char)(code >> 8), (char)(code & 0xFF)};
    bytes payload = {.data = data, .size = code == CLOSE_NO_CODE ? 0 : CLOSE_CODE_SIZE};
    bytes_put(&payload, reason, strlen(reason));
    pro__websocket_queue_control(self, OPCODE_CLOSE, payload.data, payload.size);
}

/* Closing a socket with unread input resets it, which can destroy the close frame before the peer
 * has read it. So after a failure it half-closes, and drops input until the peer closes. */
static void finish_closing(pro_websocket *self) {
    if (self->phase != WEBSOCKET_CLOSE_SENT || !self->input_error)
        return;
    if (self->input_error == PRO_EOF)
        pro__websocket_end(self, PRO_ECLOSED);
    else
        pro__websocket_shut_down(self);
}

void pro__websocket_on_close_sent(pro_websocket *self) {
    self->phase = WEBSOCKET_CLOSE_SENT;
    pro__websocket_await(self, AWAITS_CLOSE, earlier(self->timeout, CLOSE_TIME));
    finish_closing(self);
}

void pro__websocket_on_close_received(pro_websocket *self, const decoded *close) {
    /* A reason is only for a log, so without memory it is left out. */
    self->close_reason = close->size ? pro_loop_allocate(self->loop, CONTROL_SIZE_MAX) : NULL;
    if (self->close_reason) {
        memcpy(self->close_reason, close->data, close->size);
        self->close_reason[close->size] = '\0';
    }
    pro__websocket_end_input(self, PRO_EOF);
    pro__websocket_begin_close(self, close->code, "");
    finish_closing(self);
}

void pro__websocket_fail(pro_websocket *self, int code, int error) {
    pro__websocket_end_input(self, error);
    if (self->phase == WEBSOCKET_OPEN)
        pro__websocket_drop_output(self, error);
    pro__websocket_begin_close(self, code, "");
    finish_closing(self);
}

static void on_stop(void *arg) {
    pro_websocket *self = arg;
    self->is_stopping = true;
    if (self->phase == WEBSOCKET_ENDED)
        cancel_fiber(self);
    pro__websocket_begin_close(self, CLOSE_GOING_AWAY, "");
}

void pro__websocket_open(pro_websocket *self, pro_http_tunnel *tunnel, pro_http_text input) {
    if (!tunnel) {
        pro__websocket_end(self, PRO_ECONNRESET);
        return;
    }
    self->tunnel = tunnel;
    self->socket = pro_http_tunnel_socket(tunnel);
    pro_http_tunnel_on_stop(tunnel, on_stop, self);
    pro__websocket_start_input(self, input);
}

/* ---- For the program ---- */

int pro_websocket_close(pro_websocket *socket, int code, const char *reason) {
    reason = reason ? reason : "";
    size_t size = strlen(reason);
    if (!socket || !may_send_close_code(code) || size > CONTROL_SIZE_MAX - CLOSE_CODE_SIZE ||
        !utf8_is_valid(reason, size))
        return PRO_EINVAL;
    socket->drops_messages = true;
    pro__websocket_message_free(socket->message);
    socket->message = NULL;
    pro__websocket_serve_receiver(socket);
    if (socket->is_paused)
        pro__websocket_schedule(socket);
    pro__websocket_begin_close(socket, code, reason);
    return 0;
}

void pro_websocket_abort(pro_websocket *socket) {
    if (!socket)
        return;
    pro__websocket_reset(socket, PRO_ECLOSED);
    pro_websocket_close(socket, CLOSE_NORMAL, NULL); /* for the message that waits */
}

void pro_websocket_release(pro_websocket *socket) {
    if (!socket)
        return;
    pro_websocket_close(socket, CLOSE_NORMAL, NULL);
    pro__websocket_unreference(socket);
}

pro_websocket_info pro_websocket_describe(const pro_websocket *socket) {
    if (!socket)
        return (pro_websocket_info){.close_reason = ""};
    return (pro_websocket_info){.loop = socket->loop,
                                .protocol = socket->protocol[0] ? socket->protocol : NULL,
                                .close_reason = socket->close_reason ? socket->close_reason : "",
                                .queued = socket->queued,
                                .close_code = socket->close_code};
}
