/* A WebSocket connection. Only handshake.c calls the program, so the rest may run in any hook.
 *
 * Its owner holds a reference, and so does each op in flight on it or for it. */
#ifndef PROACTOR_HTTP_WEBSOCKET_WEBSOCKET_H
#define PROACTOR_HTTP_WEBSOCKET_WEBSOCKET_H

#include "connection.h"
#include "decoder.h"

/* What a connection waits for. Each but the first has a time limit that ends the connection. */
typedef enum awaited {
    AWAITS_INPUT, /* when that is due, it pings */
    AWAITS_PONG,
    AWAITS_REST,  /* of a frame or message */
    AWAITS_CLOSE, /* its own close frame is sent */
} awaited;

/* Each phase leads only to later ones. */
typedef enum websocket_phase {
    WEBSOCKET_OPEN,
    WEBSOCKET_CLOSING,    /* its close frame is queued */
    WEBSOCKET_CLOSE_SENT, /* the peer must close in its turn */
    WEBSOCKET_ENDED
} websocket_phase;

struct pro_websocket {
    pro_loop *loop;
    pro_http_tunnel *tunnel; /* NULL if the switch failed */
    pro_handle *socket;      /* the tunnel's */
    size_t references;
    pro_task step;
    pro_time ping_interval;
    pro_time timeout;
    pro_time due;       /* of what it awaits */
    pro_time timer_due; /* no later than that; the timer catches up when it fires */
    pro_op *fiber;      /* while one runs */

    pro_http_text input; /* not yet decoded, in one of these two: */
    pro_buffer *buffer;
    char *early; /* a copy of what came with the request */
    size_t early_size;
    decoder decoder;
    pro_websocket_message *message; /* that waits for a receive */
    pro_op *receiver;

    list batch;    /* the frames that are being written */
    list controls; /* pings and pongs, which go next */
    list frames;   /* messages, and then the close frame */
    size_t queued;
    size_t queue_limit;
    pro_op *writing; /* allocated only while it is in flight */

    char *close_reason;
    int input_error; /* that receives give once `message` is taken. No more is decoded. */
    uint16_t close_code;
    uint8_t phase;   /* a websocket_phase */
    uint8_t awaited; /* an awaited */
    uint8_t pongs;   /* in `controls` */
    bool is_step_queued;
    bool is_delivering;  /* a message is on its way to a handler */
    bool is_paused;      /* there is input that must wait for the program */
    bool drops_messages; /* the program has closed */
    bool is_fiber_busy;  /* it has had a message, and has not asked for the next */
    bool is_write_interrupted;
    bool is_stopping;

    /* Its deadline is the connection's timer, which saves an idle connection a second op. */
    pro_op receiving;
    char protocol[];
};

/* ---- websocket.c ---- */

/* With the owner's reference. NULL if memory ran out. */
pro_websocket *pro__websocket_create(pro_loop *loop, const pro_websocket_options *options,
                                     pro_http_text agreed);

/* Takes over `tunnel`. Without one the connection ends at once. */
void pro__websocket_open(pro_websocket *self, pro_http_tunnel *tunnel, pro_http_text input);

void pro__websocket_unreference(pro_websocket *self);

/* Has the loop go on with the input, after the handlers that are waiting. */
void pro__websocket_schedule(pro_websocket *self);

/* Sends a close frame after the messages that are queued, unless it has queued one already. */
void pro__websocket_begin_close(pro_websocket *self, int code, const char *reason);

void pro__websocket_on_close_sent(pro_websocket *self);
void pro__websocket_on_close_received(pro_websocket *self, const decoded *close);

/* Closes with `code` because of the peer, without sending queued messages or waiting for its close
 * frame. Requests give `error`. */
void pro__websocket_fail(pro_websocket *self, int code, int error);

/* Closes the socket, or resets it. Requests give `error`. Both are idempotent. */
void pro__websocket_end(pro_websocket *self, int error);
void pro__websocket_reset(pro_websocket *self, int error);

/* The `prepare` of requests, whose first argument is the connection. It takes a reference. */
enum {
    ARG_WEBSOCKET
};
int pro__websocket_prepare(pro_op *op, pro_websocket **self);

/* ---- input.c ---- */

void pro__websocket_start_input(pro_websocket *self, pro_http_text early);
void pro__websocket_decode_input(pro_websocket *self);

/* Decodes no more, and drops what still arrives. Receives give `error`, or an earlier one. */
void pro__websocket_end_input(pro_websocket *self, int error);

void pro__websocket_await(pro_websocket *self, awaited what, pro_time duration);

/* ---- receive.c ---- */

/* Gives the receive that waits, if any, the message or the error that waits, if any. */
void pro__websocket_serve_receiver(pro_websocket *self);

/* ---- output.c ---- */

typedef struct frame {
    list_link link;
    pro_op *op;           /* the send that it is part of; otherwise the frame is allocated */
    pro_payload *payload; /* that an allocated one holds */
    const char *data;     /* a control frame's follows this struct */
    size_t size;
    size_t sent; /* including the header */
    uint8_t header[HEADER_SIZE_MAX];
    uint8_t opcode;
    bool is_in_batch;
} frame;

enum {
    FRAME_OVERHEAD = 128 /* what a message adds to `queued` besides its size */
};

/* Queues a frame with its `opcode`, `data` and `size` set, and its `op` or `payload`. */
void pro__websocket_queue_message(pro_websocket *self, frame *message);

/* Queues a copy. If there is no memory for that, the connection ends. */
void pro__websocket_queue_control(pro_websocket *self, uint8_t opcode, const char *data,
                                  size_t size);

/* For a frame whose op was cancelled. */
void pro__websocket_withdraw(pro_websocket *self, frame *cancelled);

/* Fails the frames that are not being written. */
void pro__websocket_drop_output(pro_websocket *self, int error);

/* Half-closes the socket, after the last frame. */
void pro__websocket_shut_down(pro_websocket *self);

/* What an error of the socket means to the program. */
static inline int websocket_error_of(int error) {
    if (error == PRO_ECANCELED || error == PRO_ECLOSED)
        return PRO_ECLOSED;
    return error == PRO_ETIMEDOUT || error == PRO_ENOMEM ? error : PRO_ECONNRESET;
}

#endif
