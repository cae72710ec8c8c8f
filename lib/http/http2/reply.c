/* From a reply to frames. Its body stays where it is until the window and the output have room. */
#include "http2.h"

enum {
    FRAME_HEADER_SIZE = 9,
    LEAST_ROOM = 512, /* the output counts as full with less */
    USUAL_HEADERS = 32
};

/* A step that is under way writes its output last, so it needs no other. */
static void want_output(http2_session *self) {
    if (!self->is_in_step)
        pro__http2_schedule(self);
}

void pro__http2_cut_off(pro_http_exchange *exchange, int error) {
    http2_stream *stream = http2_of(exchange);
    http2_session *self = session_of(stream);
    bool is_cancel = error == PRO_ECANCELED || error == PRO_ETIMEDOUT;
    pro__http2_remove_stream(stream, error);
    if (nghttp2_submit_rst_stream(self->frames, NGHTTP2_FLAG_NONE, stream->id,
                                  is_cancel ? NGHTTP2_CANCEL : NGHTTP2_INTERNAL_ERROR))
        pro__http_connection_close(self->client, PRO_ENOMEM);
    pro__http2_schedule(self);
}

/* ---- The body ---- */

static void finish_empty_parts(pro_http_exchange *exchange) {
    while (first_part(exchange) && !first_part(exchange)->size)
        pro__http_finish_part(exchange, 0);
}

static size_t room_in_output(const http2_session *self) {
    return self->output.size + LEAST_ROOM < OUTPUT_SIZE ? OUTPUT_SIZE - self->output.size : 0;
}

/* Says how much the next DATA frame will carry. */
static ssize_t size_data(nghttp2_session *frames, int32_t id, uint8_t *buffer, size_t most,
                         uint32_t *flags, nghttp2_data_source *source, void *session) {
    (void)frames, (void)buffer, (void)source;
    http2_session *self = session;
    http2_stream *stream = find_stream(self, id);
    if (!stream) /* its RST_STREAM is on the way */
        return NGHTTP2_ERR_DEFERRED;
    const reply_state *reply = &stream->common.reply;
    const reply_part *part = first_part(&stream->common);
    uint64_t ready = !part         ? 0
                     : !part->file ? part->size
                                   : (self->stage.stream == stream ? self->stage.size : 0);
    if (!ready && (part || !reply->complete)) {
        stream->is_deferred = true;
        stream->wants_file = part && self->stage.stream != stream;
        return NGHTTP2_ERR_DEFERRED;
    }
    size_t size = smaller(smaller(most, ready), room_in_output(self) - FRAME_HEADER_SIZE);
    *flags |= NGHTTP2_DATA_FLAG_NO_COPY;
    if (reply->complete && (!part || (size == part->size && !part->link.next)))
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    return (ssize_t)size;
}

static void put_data(http2_session *self, http2_stream *stream, size_t size) {
    reply_part *part = first_part(&stream->common);
    file_stage *stage = &self->stage;
    bytes_put(&self->output, part->file ? stage->data + stage->offset : part->data + part->offset,
              size);
    advance_part(&stream->common, part, size);
    if (part->file) {
        stage->offset += size;
        stage->size -= size;
        if (!stage->size)
            pro__http2_clear_stage(self);
    }
    finish_empty_parts(&stream->common);
}

/* It follows size_data at once, so the stream is as that found it. */
static int send_data(nghttp2_session *frames, nghttp2_frame *frame, const uint8_t *frame_header,
                     size_t size, nghttp2_data_source *source, void *session) {
    (void)frames, (void)source;
    http2_session *self = session;
    http2_stream *stream = find_stream(self, frame->hd.stream_id);
    bytes_put(&self->output, frame_header, FRAME_HEADER_SIZE);
    if (size)
        put_data(self, stream, size);
    self->data_due = pro__http2_due_in(self, self->options->idle_timeout);
    bool has_more = first_part(&stream->common) || stream->common.reply.complete;
    stream->send_due = has_more ? self->data_due : PRO_FOREVER;
    return room_in_output(self) ? 0 : NGHTTP2_ERR_PAUSE;
}

void pro__http2_resume(http2_stream *stream) {
    http2_session *self = session_of(stream);
    if (!stream->is_deferred)
        return;
    stream->is_deferred = false;
    if (nghttp2_session_resume_data(self->frames, stream->id) == NGHTTP2_ERR_NOMEM)
        pro__http2_cut_off(&stream->common, PRO_ENOMEM);
}

/* ---- The head ---- */

static bool is_for_http1_only(const nghttp2_nv *field) {
    static const char *const names[] = {"upgrade", "te", "proxy-connection"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (field->namelen == strlen(names[i]) &&
            equal_ignoring_case((const char *)field->name, names[i], field->namelen))
            return true;
    return false;
}

/* Splits the reply's headers. Stores up to `most` of them, and returns how many there are. */
static size_t list_headers(const reply_state *reply, nghttp2_nv *fields, size_t most) {
    size_t count = 0;
    char *end = reply->output.data + reply->head_end;
    for (char *line = reply->output.data + STATUS_LINE_ROOM; line < end;) {
        char *colon = memchr(line, ':', (size_t)(end - line));
        char *value = colon + LITERAL_SIZE(": ");
        char *line_end = memchr(value, '\r', (size_t)(end - value));
        nghttp2_nv field = {(uint8_t *)line, (uint8_t *)value, (size_t)(colon - line),
                            (size_t)(line_end - value), NGHTTP2_NV_FLAG_NONE};
        if (!is_for_http1_only(&field) && count++ < most)
            fields[count - 1] = field;
        line = line_end + LITERAL_SIZE("\r\n");
    }
    return count;
}

/* nghttp2 copies the headers, and puts their names in lower case. */
static bool submit_head(http2_stream *stream) {
    pro_http_exchange *exchange = &stream->common;
    const reply_state *reply = &exchange->reply;
    nghttp2_nv usual[1 + USUAL_HEADERS], *fields = usual;
    size_t count = list_headers(reply, fields + 1, USUAL_HEADERS);
    if (count > USUAL_HEADERS) {
        if (!(fields = pro_http_allocate(exchange, (1 + count) * sizeof *fields)))
            return false;
        list_headers(reply, fields + 1, count);
    }
    char digits[NUMBER_SIZE_MAX];
    bytes status = BYTES_IN(digits);
    bytes_put_number(&status, (uint64_t)reply->status, 10);
    fields[0] = (nghttp2_nv){(uint8_t *)":status", (uint8_t *)digits, LITERAL_SIZE(":status"),
                             status.size, NGHTTP2_NV_FLAG_NO_COPY_NAME};
    nghttp2_data_provider body = {.read_callback = size_data};
    bool is_all = reply->complete && !first_part(exchange);
    return !nghttp2_submit_response(session_of(stream)->frames, stream->id, fields, 1 + count,
                                    is_all ? NULL : &body);
}

void pro__http2_send(pro_http_exchange *exchange) {
    http2_stream *stream = http2_of(exchange);
    http2_session *self = session_of(stream);
    finish_empty_parts(exchange);
    if (stream->send_due == PRO_FOREVER && (first_part(exchange) || exchange->reply.complete))
        stream->send_due = pro__http2_due_in(self, self->options->idle_timeout);
    want_output(self);
    if (stream->has_sent_head)
        pro__http2_resume(stream);
    else if (!(stream->has_sent_head = submit_head(stream)))
        pro__http2_cut_off(exchange, PRO_ENOMEM);
}

/* ---- Frames ---- */

static int on_frame_sent(nghttp2_session *frames, const nghttp2_frame *frame, void *session) {
    (void)frames;
    bool is_last = (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA) &&
                   frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
    http2_stream *stream = is_last ? find_stream(session, frame->hd.stream_id) : NULL;
    if (!stream)
        return 0;
    http2_session *self = session;
    self->resets -= self->resets > 0;
    pro__http2_remove_stream(stream, 0);
    if (!stream->has_request_ended && !pro__http2_refuse_body(self, stream->id))
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    return 0;
}

/* nghttp2 sends no head of more than 64 KiB, and would leave its stream open. */
static int on_frame_not_sent(nghttp2_session *frames, const nghttp2_frame *frame, int error,
                             void *session) {
    (void)frames;
    http2_stream *stream =
        frame->hd.type == NGHTTP2_HEADERS ? find_stream(session, frame->hd.stream_id) : NULL;
    if (stream && error == NGHTTP2_ERR_FRAME_SIZE_ERROR)
        pro__http2_cut_off(&stream->common, PRO_ETOOLONG);
    return 0;
}

void pro__http2_set_reply_callbacks(nghttp2_session_callbacks *callbacks) {
    nghttp2_session_callbacks_set_send_data_callback(callbacks, send_data);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
    nghttp2_session_callbacks_set_on_frame_not_send_callback(callbacks, on_frame_not_sent);
}

int pro__http2_fill_output(http2_session *self) {
    if (!nghttp2_session_want_write(self->frames))
        return 0;
    if (!bytes_reserve(self->loop, &self->output, OUTPUT_SIZE))
        return PRO_ENOMEM;
    while (room_in_output(self)) {
        const uint8_t *frame;
        ssize_t size = nghttp2_session_mem_send(self->frames, &frame);
        if (size == 0)
            break;
        if (size < 0 || !bytes_add(self->loop, &self->output, frame, (size_t)size))
            return PRO_ENOMEM;
    }
    return 0;
}
