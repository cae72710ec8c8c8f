/* The framer, on wslay's frame API. Its event API would copy each message again, and keep state
 * that cannot be dropped while a connection is idle. */
#include "bytes.h"
#include "websocket/framer.h"

#include <wslay/wslay.h>

struct framer {
    wslay_frame_context_ptr context;
    pro_http_text *input;
    /* wslay reads ahead and does not tell how far. This is what it has read past the last frame. */
    uint64_t unfinished;
    uint64_t offset; /* in the current frame's payload */
    char control[CONTROL_SIZE_MAX];
};

static void destroy(pro_loop *loop, framer *self) {
    wslay_frame_context_free(self->context);
    pro_loop_free(loop, self, sizeof *self);
}

static void destroy_spare(pro_loop *loop, void *state) {
    framer **spare = state;
    if (*spare)
        destroy(loop, *spare);
}

static framer **spare_of(pro_loop *loop) {
    static const pro_extension spare = {.size = sizeof(framer *), .destroy = destroy_spare};
    return pro_loop_extension(loop, &spare);
}

static ssize_t supply_input(uint8_t *room, size_t room_size, int flags, void *arg) {
    (void)flags;
    framer *self = arg;
    pro_http_text *input = self->input;
    size_t size = smaller(room_size, input->size);
    if (!size)
        return -1;
    memcpy(room, input->data, size);
    *input = (pro_http_text){input->data + size, input->size - size};
    self->unfinished += size;
    return (ssize_t)size;
}

bool pro__framer_is_built(void) {
    return true;
}

framer *pro__framer_take(pro_loop *loop) {
    static const struct wslay_frame_callbacks callbacks = {.recv_callback = supply_input};
    framer **spare = spare_of(loop);
    framer *self = spare ? *spare : NULL;
    if (self) {
        *spare = NULL;
        return self;
    }
    self = pro_loop_allocate(loop, sizeof *self);
    if (!self)
        return NULL;
    *self = (framer){0};
    if (wslay_frame_context_init(&self->context, &callbacks, self) == 0)
        return self;
    pro_loop_free(loop, self, sizeof *self);
    return NULL;
}

void pro__framer_give(pro_loop *loop, framer *self) {
    framer **spare = pro__framer_is_empty(self) ? spare_of(loop) : NULL;
    if (spare && !*spare)
        *spare = self;
    else
        destroy(loop, self);
}

bool pro__framer_is_empty(const framer *self) {
    return !self->unfinished;
}

/* wslay has checked that a control frame is final and short, and that each length has its shortest
 * form. It returns false if `read` is only part of a control frame. */
static bool make_piece(framer *self, const struct wslay_frame_iocb *read, frame_piece *piece) {
    uint64_t start = self->offset;
    *piece = (frame_piece){.payload = {(const char *)read->data, read->data_length},
                           .rest = read->payload_length - start - read->data_length,
                           .opcode = read->opcode,
                           .is_first = !start,
                           .is_final = read->fin};
    self->offset = piece->rest ? start + read->data_length : 0;
    if (!piece->rest)
        self->unfinished -=
            header_size_for(read->payload_length) + MASK_SIZE + read->payload_length;
    if (read->opcode < OPCODE_CLOSE)
        return true;
    memcpy(self->control + start, read->data, read->data_length);
    piece->payload = (pro_http_text){self->control, (size_t)read->payload_length};
    return !piece->rest;
}

int pro__framer_next(framer *self, pro_http_text *input, frame_piece *piece) {
    self->input = input;
    for (;;) {
        struct wslay_frame_iocb read;
        ssize_t size = wslay_frame_recv(self->context, &read);
        if (size == WSLAY_ERR_WANT_READ) {
            if (!input->size)
                return PRO_EAGAIN;
        } else if (size < 0 || !read.mask || read.rsv) {
            return PRO_EINVAL;
        } else if (make_piece(self, &read, piece)) {
            return 0;
        }
    }
}
