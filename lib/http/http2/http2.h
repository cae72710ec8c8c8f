/* HTTP/2. nghttp2 keeps the frames, HPACK and the windows, and is driven in steps: each feeds it a
 * slice of input, gives new requests to their handlers, and writes what it has to send. Its
 * callbacks never call the program.
 *
 * No input is taken while a write is in flight. So a client that does not read cannot make output
 * pile up, whatever it sends. */
#ifndef PROACTOR_HTTP_HTTP2_H
#define PROACTOR_HTTP_HTTP2_H

#include "exchange.h"

#include <nghttp2/nghttp2.h>

enum {
    /* How much of its body a client may send that no handler has read. A few streams whose handlers
     * do read get the wide window. */
    FIRST_WINDOW = 16 * 1024,
    WIDE_WINDOW = 128 * 1024,
    WIDE_STREAM_LIMIT = 8,
    OUTPUT_SIZE = 32 * 1024 /* of one write */
};

typedef struct http2_stream {
    pro_http_exchange common;

    list_link link;     /* in the session's `streams` */
    list_link new_link; /* in its `new_streams` */
    int32_t id;
    int refusal;
    list blocks; /* of the request's body, received and not yet read */
    size_t buffered;
    pro_time read_due; /* of the read that waits */
    pro_time send_due; /* while it has something to send */
    bool is_new;
    bool has_request_ended;
    bool is_wide; /* it counts in the session's `wide_streams` */
    bool has_authority;
    bool expects_continue;
    bool has_sent_head;
    bool is_deferred; /* nghttp2 asks for no data until it is resumed */
    bool wants_file;  /* it waits for its turn to read a file */
} http2_stream;

/* Data from a file, on its way into frames. A connection has one, however many streams it has. */
typedef struct file_stage {
    http2_stream *stream; /* NULL if it is unused, or its stream has ended */
    char *data;
    size_t offset;
    size_t size; /* what is left */
    pro_op reading;
} file_stage;

typedef struct http2_session {
    connection *client;
    pro_loop *loop;
    const pro_http_options *options;
    nghttp2_session *frames;
    list streams;
    list new_streams; /* whose head is whole */
    size_t buffered;  /* by all streams */
    size_t wide_streams;
    pro_task step;
    bool is_step_queued;
    bool is_in_step;
    bool is_terminating;

    pro_time now;        /* as of this step */
    pro_time head_due;   /* of the preface, or of the header block that has begun */
    pro_time idle_due;   /* applies while it has no streams */
    pro_time data_due;   /* by when any stream must have sent more */
    pro_time watch_due;  /* of the write in flight */
    pro_time notice_due; /* of the first GOAWAY of a stop, if that waits for a first request */
    pro_time goaway_due; /* of the final GOAWAY of a stop */

    size_t block_size; /* of the current header block, decoded */
    size_t continuations;
    size_t resets; /* recent ones */
    pro_time resets_aged_at;

    bytes refusals; /* of the bodies of requests that have been answered */
    bytes output;
    pro_op writing;
    file_stage stage;
} http2_session;

static inline http2_stream *http2_of(pro_http_exchange *exchange) {
    return CONTAINER_OF(exchange, http2_stream, common);
}

static inline http2_session *session_of(const http2_stream *stream) {
    return stream->common.connection->state;
}

static inline http2_stream *find_stream(const http2_session *self, int32_t id) {
    return nghttp2_session_get_stream_user_data(self->frames, id);
}

/* `duration` from now. The session's timer will fire by then. */
pro_time pro__http2_due_in(http2_session *self, pro_time duration);

/* Has the loop take a step. */
void pro__http2_schedule(http2_session *self);

/* Sends GOAWAY, and closes the connection whatever its streams are doing. */
void pro__http2_terminate(http2_session *self, uint32_t code);

/* Takes a stream out of the session. With an error, its exchange is broken. */
void pro__http2_remove_stream(http2_stream *stream, int error);

/* ---- request.c ---- */

void pro__http2_set_request_callbacks(nghttp2_session_callbacks *callbacks);
void pro__http2_dispatch_new_streams(http2_session *self);

/* ---- body.c ---- */

int pro__http2_on_data(nghttp2_session *frames, uint8_t flags, int32_t id, const uint8_t *data,
                       size_t size, void *session);
pro_result pro__http2_take(pro_http_exchange *exchange, char *data, size_t size);
void pro__http2_drop_body(http2_stream *stream);
void pro__http2_reopen_window(http2_session *self);

/* The client has acknowledged the settings, which shrinks the windows of its earlier streams. */
bool pro__http2_recheck_windows(http2_session *self);

/* ---- reply.c ---- */

void pro__http2_set_reply_callbacks(nghttp2_session_callbacks *callbacks);
void pro__http2_send(pro_http_exchange *exchange);
void pro__http2_cut_off(pro_http_exchange *exchange, int error);
void pro__http2_resume(http2_stream *stream);

/* Fills `output` with frames. Returns 0 or an error that ends the connection. */
int pro__http2_fill_output(http2_session *self);

/* ---- refusal.c ---- */

/* For a stream whose reply has ended before its request. False if memory ran out. */
bool pro__http2_refuse_body(http2_session *self, int32_t id);
void pro__http2_send_refusals(http2_session *self);

/* ---- file.c ---- */

/* Starts to read for the next stream that waits for a file, if the stage is free. */
void pro__http2_stage_file(http2_session *self);
void pro__http2_clear_stage(http2_session *self);

#endif
