#include "decoder.h"

#include "bytes.h"

/* ---- A message's memory ---- */

typedef struct message_block {
    pro_websocket_message visible;
    pro_loop *loop;
    size_t capacity; /* not counting the NUL */
    max_align_t bytes[];
} message_block;

void pro__websocket_message_free(void *message) {
    message_block *block = message;
    if (!block)
        return;
    pro_loop *loop = block->loop;
    pro_loop_free(loop, block, sizeof *block + block->capacity + 1);
    pro_loop_release(loop);
}

/* Makes room for `needed` bytes, and if it has to move them, for `wanted`. */
static bool reserve(pro_loop *loop, decoder *self, size_t needed, size_t wanted) {
    pro_websocket_message *old = self->partial;
    if (old && needed <= ((message_block *)old)->capacity)
        return true;
    message_block *block = pro_loop_allocate(loop, sizeof *block + wanted + 1);
    if (!block)
        return false;
    pro_loop_retain(loop);
    *block = (message_block){.loop = loop, .capacity = wanted};
    if (old) {
        block->visible = *old;
        memcpy(block->bytes, old->data, old->size);
    }
    block->visible.data = (char *)block->bytes;
    pro__websocket_message_free(old);
    self->partial = &block->visible;
    return true;
}

/* ---- Frames ---- */

static decoded_kind fault(decoded *found, int code) {
    found->code = code;
    return DECODED_FAULT;
}

/* A message grows with what has arrived, and never by what the peer has only announced. */
static decoded_kind add_data(pro_loop *loop, decoder *self, const frame_piece *piece, size_t unread,
                             decoded *found) {
    bool begins = piece->is_first && piece->opcode != OPCODE_CONTINUATION;
    if (piece->opcode > OPCODE_BINARY || begins != !self->partial)
        return fault(found, CLOSE_PROTOCOL_ERROR);
    size_t size = self->partial ? self->partial->size : 0;
    if (piece->payload.size + piece->rest > self->limit - size)
        return fault(found, CLOSE_TOO_BIG);
    size_t needed = size + piece->payload.size;
    size_t most = piece->is_final ? needed + (size_t)piece->rest : self->limit;
    if (!reserve(loop, self, needed, smaller(most, 2 * needed + smaller(unread, piece->rest))))
        return fault(found, CLOSE_INTERNAL_ERROR);

    pro_websocket_message *message = self->partial;
    if (begins)
        message->type = (pro_websocket_type)piece->opcode;
    bool ends = piece->is_final && !piece->rest;
    if (message->type == PRO_WEBSOCKET_TEXT &&
        (!pro__utf8_continue(&self->text, piece->payload.data, piece->payload.size) ||
         (ends && self->text.missing)))
        return fault(found, CLOSE_BAD_TEXT);
    memcpy(message->data + size, piece->payload.data, piece->payload.size);
    message->size = needed;
    if (!ends)
        return DECODED_NOTHING;
    message->data[needed] = '\0';
    found->message = message;
    self->partial = NULL;
    return DECODED_MESSAGE;
}

static decoded_kind with_data(decoded *found, decoded_kind kind, const char *data, size_t size) {
    memcpy(found->data, data, size);
    found->size = size;
    return kind;
}

static decoded_kind read_close(pro_http_text payload, decoded *found) {
    found->code = CLOSE_NO_CODE;
    if (!payload.size)
        return with_data(found, DECODED_CLOSE, "", 0);
    if (payload.size < CLOSE_CODE_SIZE)
        return fault(found, CLOSE_PROTOCOL_ERROR);
    found->code = (uint8_t)payload.data[0] << 8 | (uint8_t)payload.data[1];
    pro_http_text reason = {payload.data + CLOSE_CODE_SIZE, payload.size - CLOSE_CODE_SIZE};
    if (!may_send_close_code(found->code))
        return fault(found, CLOSE_PROTOCOL_ERROR);
    if (!utf8_is_valid(reason.data, reason.size))
        return fault(found, CLOSE_BAD_TEXT);
    return with_data(found, DECODED_CLOSE, reason.data, reason.size);
}

static decoded_kind read_control(const frame_piece *piece, decoded *found) {
    switch (piece->opcode) {
    case OPCODE_CLOSE:
        return read_close(piece->payload, found);
    case OPCODE_PING:
        return with_data(found, DECODED_PING, piece->payload.data, piece->payload.size);
    case OPCODE_PONG:
        return DECODED_PONG;
    default:
        return fault(found, CLOSE_PROTOCOL_ERROR);
    }
}

static void drop_framer(pro_loop *loop, decoder *self) {
    pro__framer_give(loop, self->framer);
    self->framer = NULL;
}

decoded_kind pro__websocket_decode(pro_loop *loop, decoder *self, pro_http_text *input,
                                   decoded *found) {
    if (!self->framer && !input->size)
        return DECODED_NOTHING;
    if (!self->framer && !(self->framer = pro__framer_take(loop)))
        return fault(found, CLOSE_INTERNAL_ERROR);
    decoded_kind kind = DECODED_NOTHING;
    for (int error = 0; kind == DECODED_NOTHING && error != PRO_EAGAIN;) {
        frame_piece piece;
        error = pro__framer_next(self->framer, input, &piece);
        if (!error)
            kind = piece.opcode >= OPCODE_CLOSE ? read_control(&piece, found)
                                                : add_data(loop, self, &piece, input->size, found);
        else if (error != PRO_EAGAIN)
            kind = fault(found, CLOSE_PROTOCOL_ERROR);
    }
    if (pro__framer_is_empty(self->framer))
        drop_framer(loop, self);
    return kind;
}

void pro__websocket_decoder_clear(pro_loop *loop, decoder *self) {
    if (self->framer)
        drop_framer(loop, self);
    pro__websocket_message_free(self->partial);
    self->partial = NULL;
}
