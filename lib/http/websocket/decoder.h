/* From a client's bytes to whole, checked messages and control frames. It does no I/O. */
#ifndef PROACTOR_HTTP_WEBSOCKET_DECODER_H
#define PROACTOR_HTTP_WEBSOCKET_DECODER_H

#include "framer.h"
#include "utf8.h"

#include <proactor/http_websocket.h>

/* Zero it, and set `limit`. Between messages it holds no memory. */
typedef struct decoder {
    size_t limit;
    framer *framer;
    pro_websocket_message *partial;
    utf8_state text;
} decoder;

typedef enum decoded_kind {
    DECODED_NOTHING, /* all input is used */
    DECODED_MESSAGE,
    DECODED_PING,
    DECODED_PONG,
    DECODED_CLOSE,
    DECODED_FAULT /* the decoder can only be cleared */
} decoded_kind;

typedef struct decoded {
    pro_websocket_message *message; /* which the caller owns */
    int code;                       /* of a close frame, or the one that a fault calls for */
    size_t size;                    /* of `data` */
    char data[CONTROL_SIZE_MAX];    /* a ping's payload, or a close frame's reason */
} decoded;

/* Advances `input` to the next thing that is whole, and may read past it. */
decoded_kind pro__websocket_decode(pro_loop *loop, decoder *self, pro_http_text *input,
                                   decoded *found);

/* Frees what it holds. It is idempotent. */
void pro__websocket_decoder_clear(pro_loop *loop, decoder *self);

/* Frees a pro_websocket_message. NULL is ignored. */
void pro__websocket_message_free(void *message);

#endif
