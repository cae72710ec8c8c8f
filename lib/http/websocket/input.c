/* Reading from the peer, and the time limits on it. */
#include "websocket.h"

/* ---- Time ---- */

void pro__websocket_await(pro_websocket *self, awaited what, pro_time duration) {
    if (self->awaited == AWAITS_CLOSE)
        return;
    self->awaited = (uint8_t)what;
    self->due = after_now(duration);
    if (self->due < self->timer_due)
        pro_set_deadline(&self->receiving, self->timer_due = self->due);
}

static void on_due(pro_websocket *self) {
    self->due = PRO_FOREVER;
    if (self->awaited == AWAITS_CLOSE) {
        pro__websocket_end(self, PRO_ETIMEDOUT);
    } else if (self->awaited == AWAITS_REST) {
        pro__websocket_fail(self, CLOSE_POLICY, PRO_ETIMEDOUT);
    } else if (self->awaited == AWAITS_PONG && !self->is_paused) {
        pro__websocket_fail(self, CLOSE_INTERNAL_ERROR, PRO_ETIMEDOUT);
    } else if (self->phase == WEBSOCKET_OPEN) {
        /* The wait for a pong begins once the ping is sent. While the program holds up the input
         * none can be seen, but a ping to a peer that is gone still fails. */
        pro__websocket_await(self, AWAITS_INPUT, PRO_FOREVER);
        pro__websocket_queue_control(self, OPCODE_PING, "", 0);
    }
}

/* ---- Decoding ---- */

static void drop_input(pro_websocket *self) {
    pro_buffer_release(self->buffer);
    if (self->early)
        pro_loop_free(self->loop, self->early, self->early_size);
    self->buffer = NULL;
    self->early = NULL;
    self->input.size = 0;
}

static void set_paused(pro_websocket *self, bool paused) {
    if (paused != self->is_paused)
        (paused ? pro_pause : pro_resume)(&self->receiving);
    self->is_paused = paused;
}

void pro__websocket_end_input(pro_websocket *self, int error) {
    if (self->input_error)
        return;
    self->input_error = error;
    drop_input(self);
    pro__websocket_decoder_clear(self->loop, &self->decoder);
    set_paused(self, false);
    pro__websocket_await(self, AWAITS_INPUT, PRO_FOREVER);
    pro__websocket_serve_receiver(self);
}

static int error_for(int code) {
    return code == CLOSE_TOO_BIG          ? PRO_ETOOLONG
           : code == CLOSE_INTERNAL_ERROR ? PRO_ENOMEM
                                          : PRO_EINVAL;
}

static void act_on(pro_websocket *self, decoded_kind kind, const decoded *found) {
    if (kind == DECODED_MESSAGE && self->drops_messages) {
        pro__websocket_message_free(found->message);
    } else if (kind == DECODED_MESSAGE) {
        self->message = found->message;
        pro__websocket_serve_receiver(self);
    } else if (kind == DECODED_PING && self->phase < WEBSOCKET_CLOSE_SENT) {
        pro__websocket_queue_control(self, OPCODE_PONG, found->data, found->size);
    } else if (kind == DECODED_CLOSE) {
        pro__websocket_on_close_received(self, found);
    } else if (kind == DECODED_FAULT) {
        pro__websocket_fail(self, found->code, error_for(found->code));
    }
}

/* It stops after each message until a handler has seen it, so that the reply to a message is queued
 * before the reply to a close frame that follows it. */
void pro__websocket_decode_input(pro_websocket *self) {
    bool has_completed = false; /* what the time limit of AWAITS_REST was for */
    bool needs_input = false;
    while (!needs_input && !self->message && !self->is_delivering && !self->input_error) {
        decoded found;
        decoded_kind kind = pro__websocket_decode(self->loop, &self->decoder, &self->input, &found);
        needs_input = kind == DECODED_NOTHING;
        has_completed |= !needs_input && !self->decoder.partial;
        act_on(self, kind, &found);
    }
    if (self->input_error)
        return;
    if (!self->input.size)
        drop_input(self);
    bool holds_input = self->input.size || self->decoder.framer || self->decoder.partial;
    set_paused(self, holds_input && !needs_input);
    if (!holds_input || !needs_input)
        pro__websocket_await(self, AWAITS_INPUT, self->ping_interval);
    else if (has_completed || self->awaited != AWAITS_REST)
        pro__websocket_await(self, AWAITS_REST, self->timeout);
}

/* ---- The socket ---- */

static pro_handler on_received;

/* A pause must come before the launch. Otherwise a reactor could meet the end of the stream at
 * once, which would end the connection ahead of the input that waits. */
static void start_receiving(pro_websocket *self) {
    self->references++;
    self->timer_due = self->due;
    pro_hold(self->loop, &self->receiving, pro_deadline(pro_recv_each(self->socket), self->due),
             on_received, self);
    if (self->is_paused)
        pro_pause(&self->receiving);
    pro_launch(&self->receiving);
}

static void on_receiving_ended(pro_websocket *self, int error) {
    pro_time now = pro_now();
    bool is_timer = error == PRO_ETIMEDOUT && self->timer_due <= now;
    /* A peer that half-closes after its close frame can still take ours, which ends the connection.
     */
    bool owes_close = error == PRO_EOF && self->input_error == PRO_EOF;
    if (!is_timer && !owes_close)
        pro__websocket_end(self, websocket_error_of(error));
    else if (is_timer && self->due <= now && self->phase != WEBSOCKET_ENDED)
        on_due(self);
    if (is_timer && self->phase != WEBSOCKET_ENDED)
        start_receiving(self);
    pro__websocket_unreference(self);
}

static void on_received(pro_op *op, pro_result result, void *arg) {
    (void)op;
    pro_websocket *self = arg;
    if (!result.more) {
        on_receiving_ended(self, result.error);
    } else if (self->input_error) {
        pro_result_release(&result);
    } else {
        self->buffer = result.buffer;
        self->input = (pro_http_text){result.buffer->data, result.buffer->size};
        pro__websocket_decode_input(self);
    }
}

void pro__websocket_start_input(pro_websocket *self, pro_http_text early) {
    pro__websocket_await(self, AWAITS_INPUT, self->ping_interval);
    self->is_paused = early.size;
    start_receiving(self);
    if (!early.size)
        return;
    self->early = pro_loop_allocate(self->loop, early.size);
    if (!self->early) {
        pro__websocket_fail(self, CLOSE_INTERNAL_ERROR, PRO_ENOMEM);
        return;
    }
    self->early_size = early.size;
    self->input = (pro_http_text){memcpy(self->early, early.data, early.size), early.size};
    pro__websocket_schedule(self);
}
