/* Splits a client's bytes into frames, and unmasks them. A framer is over 4 KiB, so a connection
 * has one only while it holds part of a frame. Each loop keeps one spare. */
#ifndef PROACTOR_HTTP_WEBSOCKET_FRAMER_H
#define PROACTOR_HTTP_WEBSOCKET_FRAMER_H

#include "wire.h"

#include <proactor/http.h>

typedef struct framer framer;

/* Part of a data frame, or all of a control frame. */
typedef struct frame_piece {
    pro_http_text payload; /* valid until the next call on its framer */
    uint64_t rest;         /* of the frame's payload, after this piece */
    uint8_t opcode;
    bool is_first;
    bool is_final; /* the frame is the last of its message */
} frame_piece;

/* False in a build without wslay, where no framer can be had. */
bool pro__framer_is_built(void);

/* NULL if memory ran out. */
framer *pro__framer_take(pro_loop *loop);
void pro__framer_give(pro_loop *loop, framer *self);

/* Advances `input`. Gives 0, PRO_EAGAIN once all input is used, or PRO_EINVAL for a frame that no
 * client may send. */
int pro__framer_next(framer *self, pro_http_text *input, frame_piece *piece);

/* Whether it has delivered all that it has read, and that ended with a frame. */
bool pro__framer_is_empty(const framer *self);

#endif
