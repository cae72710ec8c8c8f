/* Writing to the peer: one write at a time, which carries a batch of frames. */
#include "websocket.h"

#include <proactor/socket.h>

enum {
    BATCH_FRAMES = 32,
    BATCH_BYTES = 128 * 1024, /* past this it takes no more, so that pings need not wait long */
    /* A peer that pings and does not read gets only the latest pongs, as RFC 6455 allows. */
    PONGS_MAX = 16
};

static frame *frame_of(list_link *link) {
    return link ? CONTAINER_OF(link, frame, link) : NULL;
}

static bool is_control(const frame *self) {
    return self->opcode >= OPCODE_CLOSE;
}

static size_t unsent_size(const frame *self) {
    return header_size_for(self->size) + self->size - self->sent;
}

/* A server's frames are not masked, so the data is sent from where it is. */
static void write_header(frame *self) {
    size_t size = header_size_for(self->size);
    self->header[0] = 0x80 | self->opcode;
    self->header[1] = size == 2 ? (uint8_t)self->size : size == 4 ? 126 : 127;
    for (size_t i = 2; i < size; i++)
        self->header[i] = (uint8_t)((uint64_t)self->size >> 8 * (size - 1 - i));
}

static void finish_frame(pro_websocket *self, list *queue, frame *done, int error) {
    list_remove(queue, &done->link);
    if (!is_control(done))
        self->queued -= done->size + FRAME_OVERHEAD;
    if (done->op) {
        size_t unsent = smaller(done->size, unsent_size(done));
        pro_op_finish(done->op, (pro_result){.error = error, .bytes = done->size - unsent});
        return;
    }
    pro_payload_release(done->payload);
    pro_loop_free(self->loop, done, sizeof *done + (is_control(done) ? done->size : 0));
}

static void fail_all(pro_websocket *self, list *queue, int error) {
    while (queue->first)
        finish_frame(self, queue, frame_of(queue->first), error);
}

void pro__websocket_drop_output(pro_websocket *self, int error) {
    if (!self->writing)
        fail_all(self, &self->batch, error);
    fail_all(self, &self->controls, error);
    fail_all(self, &self->frames, error);
    self->pongs = 0;
}

/* ---- Writing ---- */

static void submit(pro_websocket *self, pro_request request, pro_handler *handler) {
    self->writing = pro_loop_allocate(self->loop, sizeof *self->writing);
    if (!self->writing) {
        pro__websocket_reset(self, PRO_ENOMEM);
        return;
    }
    *self->writing = (pro_op){0};
    self->references++;
    pro_submit(self->loop, self->writing, request, handler, self);
}

static void free_op(pro_websocket *self) {
    pro_loop_free(self->loop, self->writing, sizeof *self->writing);
    self->writing = NULL;
}

static void fill_batch(pro_websocket *self) {
    for (size_t count = 0, size = 0; count < BATCH_FRAMES && size < BATCH_BYTES; count++) {
        list *queue = self->controls.first ? &self->controls : &self->frames;
        frame *next = frame_of(queue->first);
        if (!next)
            return;
        list_remove(queue, &next->link);
        list_append(&self->batch, &next->link);
        next->is_in_batch = true;
        self->pongs -= next->opcode == OPCODE_PONG;
        size += next->size;
    }
}

static pro_handler on_written;

static void flush(pro_websocket *self) {
    if (self->writing || self->phase >= WEBSOCKET_CLOSE_SENT)
        return;
    if (!self->batch.first)
        fill_batch(self);
    pro_iovec pieces[2 * BATCH_FRAMES];
    size_t count = 0;
    for (frame *each = frame_of(self->batch.first); each; each = frame_of(each->link.next)) {
        size_t unsent = unsent_size(each), unsent_data = smaller(each->size, unsent);
        if (unsent > unsent_data)
            pieces[count++] = (pro_iovec){each->header + each->sent, unsent - unsent_data};
        if (unsent_data)
            pieces[count++] =
                (pro_iovec){(void *)(each->data + each->size - unsent_data), unsent_data};
    }
    if (count)
        submit(self, pro_timeout(pro_writev(self->socket, pieces, count), self->timeout),
               on_written);
}

/* Shares the count out in order. It returns whether the close frame is now sent. */
static bool count_written(pro_websocket *self, uint64_t size) {
    bool has_sent_close = false;
    for (frame *first; (first = frame_of(self->batch.first));) {
        size_t share = smaller(unsent_size(first), size);
        first->sent += share;
        size -= share;
        if (unsent_size(first))
            break;
        has_sent_close |= first->opcode == OPCODE_CLOSE;
        if (first->opcode == OPCODE_PING && self->due == PRO_FOREVER && !self->input_error)
            pro__websocket_await(self, AWAITS_PONG, self->timeout);
        finish_frame(self, &self->batch, first, 0);
    }
    return has_sent_close;
}

/* It returns false if one of them was partly sent, so that no other frame can follow. */
static bool remove_cancelled(pro_websocket *self) {
    bool is_intact = true;
    for (frame *each = frame_of(self->batch.first), *next; each; each = next) {
        next = frame_of(each->link.next);
        if (each->op && pro_op_cancelled(each->op)) {
            is_intact &= !each->sent;
            finish_frame(self, &self->batch, each, PRO_ECANCELED);
        }
    }
    return is_intact;
}

/* A write that times out after some progress is made again, so only a stalled peer is cut off. */
static void on_written(pro_op *op, pro_result result, void *arg) {
    (void)op;
    pro_websocket *self = arg;
    bool goes_on = !result.error || (result.error == PRO_ETIMEDOUT && result.bytes) ||
                   (result.error == PRO_ECANCELED && self->is_write_interrupted);
    self->is_write_interrupted = false;
    free_op(self);
    bool has_sent_close = count_written(self, result.bytes);
    bool is_intact = remove_cancelled(self);
    if (self->phase == WEBSOCKET_ENDED)
        fail_all(self, &self->batch,
                 self->input_error == PRO_EOF ? PRO_ECLOSED : self->input_error);
    else if (!goes_on || !is_intact)
        pro__websocket_reset(self, goes_on ? PRO_ECLOSED : websocket_error_of(result.error));
    else if (has_sent_close)
        pro__websocket_on_close_sent(self);
    else
        flush(self);
    pro__websocket_unreference(self);
}

/* After an error the input ends too, or the close times out. */
static void on_shut_down(pro_op *op, pro_result result, void *arg) {
    (void)op, (void)result;
    free_op(arg);
    pro__websocket_unreference(arg);
}

void pro__websocket_shut_down(pro_websocket *self) {
    if (!self->writing)
        submit(self, pro_shutdown(self->socket), on_shut_down);
}

/* ---- Queueing ---- */

static void enqueue(pro_websocket *self, list *queue, frame *added) {
    write_header(added);
    list_append(queue, &added->link);
    flush(self);
}

void pro__websocket_queue_message(pro_websocket *self, frame *message) {
    self->queued += message->size + FRAME_OVERHEAD;
    enqueue(self, &self->frames, message);
}

static frame *find_control(const pro_websocket *self, uint8_t opcode) {
    frame *each = frame_of(self->controls.first);
    while (each && each->opcode != opcode)
        each = frame_of(each->link.next);
    return each;
}

void pro__websocket_queue_control(pro_websocket *self, uint8_t opcode, const char *data,
                                  size_t size) {
    if (opcode == OPCODE_PING && find_control(self, OPCODE_PING))
        return;
    frame *added = pro_loop_allocate(self->loop, sizeof *added + size);
    if (!added) {
        pro__websocket_reset(self, PRO_ENOMEM);
        return;
    }
    *added = (frame){.opcode = opcode, .data = memcpy(added + 1, data, size), .size = size};
    if (opcode == OPCODE_PONG && self->pongs == PONGS_MAX)
        finish_frame(self, &self->controls, find_control(self, OPCODE_PONG), 0);
    else
        self->pongs += opcode == OPCODE_PONG;
    enqueue(self, opcode == OPCODE_CLOSE ? &self->frames : &self->controls, added);
}

void pro__websocket_withdraw(pro_websocket *self, frame *cancelled) {
    if (cancelled->is_in_batch) {
        self->is_write_interrupted = true;
        pro_cancel(self->writing);
    } else {
        finish_frame(self, &self->frames, cancelled, PRO_ECANCELED);
    }
}
