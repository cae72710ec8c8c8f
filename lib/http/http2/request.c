/* From frames to the head of a request, and the limits on what a client may start and reset. */
#include "http2.h"

#define RESET_AGING (100 * PRO_MILLISECOND)

enum {
    /* One reset is forgiven for each RESET_AGING, and one for each reply that is sent whole. This
     * many more than `stream_limit` are a flood. */
    RESET_BURST = 400,
    /* A head over the limit is decoded and gets a 431, but not one over this many times that. */
    HEAD_EXCESS = 4,
    FRAME_SIZE = 16 * 1024,
    SPARE_CONTINUATIONS = 8
};

static int end_flood(http2_session *self) {
    pro__http2_terminate(self, NGHTTP2_ENHANCE_YOUR_CALM);
    return NGHTTP2_ERR_CALLBACK_FAILURE;
}

static int count_reset(http2_session *self) {
    uint64_t forgiven = (uint64_t)((self->now - self->resets_aged_at) / RESET_AGING);
    if (forgiven) {
        self->resets -= smaller(self->resets, forgiven);
        self->resets_aged_at = self->now;
    }
    if (++self->resets > self->options->stream_limit + RESET_BURST)
        pro__http2_terminate(self, NGHTTP2_ENHANCE_YOUR_CALM);
    return 0;
}

static int on_frame_begun(nghttp2_session *frames, const nghttp2_frame_hd *frame, void *session) {
    (void)frames;
    http2_session *self = session;
    if (frame->type == NGHTTP2_HEADERS) {
        self->block_size = self->continuations = 0;
        if (self->head_due == PRO_FOREVER)
            self->head_due = pro__http2_due_in(self, self->options->head_timeout);
    } else if (frame->type != NGHTTP2_CONTINUATION) {
        self->head_due = PRO_FOREVER; /* the preface is over, or a block that nghttp2 ignored */
    } else if (++self->continuations >
               HEAD_EXCESS * self->options->head_limit / FRAME_SIZE + SPARE_CONTINUATIONS) {
        return end_flood(self);
    }
    return 0;
}

static bool is_request(const nghttp2_frame *frame) {
    return frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST;
}

static int on_headers_begun(nghttp2_session *frames, const nghttp2_frame *frame, void *session) {
    http2_session *self = session;
    if (self->client->closed) /* by an earlier frame of this input; nothing would end the stream */
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    if (!is_request(frame))
        return 0;
    /* A handler may go on after its stream was reset, and nghttp2 no longer counts that one. */
    bool has_room = self->client->exchange_count < 2 * self->options->stream_limit;
    pro_http_exchange *exchange =
        has_room ? pro__http_exchange_create(self->client, sizeof(http2_stream)) : NULL;
    if (!exchange) {
        count_reset(self);
        return nghttp2_submit_rst_stream(frames, NGHTTP2_FLAG_NONE, frame->hd.stream_id,
                                         NGHTTP2_REFUSED_STREAM)
                   ? NGHTTP2_ERR_CALLBACK_FAILURE
                   : 0;
    }
    http2_stream *stream = http2_of(exchange);
    memset(&stream->link, 0, sizeof *stream - offsetof(http2_stream, link));
    stream->id = frame->hd.stream_id;
    stream->read_due = stream->send_due = PRO_FOREVER;
    exchange->body.size = PRO_HTTP_UNKNOWN_SIZE;
    memcpy(exchange->head.version, "HTTP/2.0", sizeof exchange->head.version);
    list_append(&self->streams, &stream->link);
    nghttp2_session_set_stream_user_data(frames, stream->id, stream);
    return 0;
}

/* ---- One header. nghttp2 has checked its bytes, its order, and that it is no repeat. Each of
 * these returns a status to refuse the request with, or 0. ---- */

static bool is_named(pro_http_text name, const char *literal) {
    return name.size == strlen(literal) && memcmp(name.data, literal, name.size) == 0;
}

static int save(pro_http_exchange *exchange, span *string, pro_http_text text) {
    return head_extend(exchange->loop, &exchange->head, string, text.data, text.size) ? 0 : 503;
}

static int save_header(pro_http_exchange *exchange, pro_http_text name, pro_http_text value) {
    header line = {0};
    return save(exchange, &line.name, name) || save(exchange, &line.value, value) ||
                   !bytes_add(exchange->loop, &exchange->head.headers, &line, sizeof line)
               ? 503
               : 0;
}

static int take_method(pro_http_exchange *exchange, pro_http_text method) {
    if (run_in(method.data, method.size, IN_METHOD) < method.size)
        return 400;
    return save(exchange, &exchange->head.method, method);
}

static int take_path(pro_http_exchange *exchange, pro_http_text path) {
    size_t size = smaller(path.size, exchange->connection->service->options->target_limit);
    if (run_in(path.data, size, IN_TARGET) < size)
        return 400;
    int refusal = save(exchange, &exchange->head.target, (pro_http_text){path.data, size});
    return size < path.size ? 414 : refusal;
}

/* :authority becomes the Host header, and a real one must agree with it. */
static int take_host(http2_stream *stream, pro_http_text host) {
    if (stream->has_authority) {
        const char *first = pro_http_header(&stream->common, "host");
        return first && equal_ignoring_case(first, host.data, host.size + 1) ? 0 : 400;
    }
    stream->has_authority = true;
    if (!pro__http_host_is_valid(host.data, host.size, false))
        return 400;
    return save_header(&stream->common, (pro_http_text){"host", LITERAL_SIZE("host")}, host);
}

static int take_header(http2_stream *stream, pro_http_text name, pro_http_text value) {
    pro_http_exchange *exchange = &stream->common;
    if (is_named(name, ":method"))
        return take_method(exchange, value);
    if (is_named(name, ":path"))
        return take_path(exchange, value);
    if (is_named(name, ":authority") || is_named(name, "host"))
        return take_host(stream, value);
    if (*name.data == ':')
        return 0;
    if (is_named(name, "content-length")) {
        exchange->body.size = 0;
        for (size_t i = 0; i < value.size; i++)
            exchange->body.size = 10 * exchange->body.size + (uint64_t)(value.data[i] - '0');
    } else if (is_named(name, "expect")) {
        stream->expects_continue = equal_ignoring_case(value.data, "100-continue", value.size + 1);
    }
    return save_header(exchange, name, value);
}

static int on_header(nghttp2_session *frames, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
                     void *session) {
    (void)frames, (void)flags;
    http2_session *self = session;
    self->block_size += name_size + value_size + LITERAL_SIZE(": \r\n");
    if (self->block_size > HEAD_EXCESS * self->options->head_limit + FRAME_SIZE)
        return end_flood(self);
    http2_stream *stream = is_request(frame) ? find_stream(self, frame->hd.stream_id) : NULL;
    if (!stream) /* trailers are dropped */
        return 0;
    int refusal = self->block_size > self->options->head_limit
                      ? 431
                      : take_header(stream, (pro_http_text){(const char *)name, name_size},
                                    (pro_http_text){(const char *)value, value_size});
    if (!stream->refusal)
        stream->refusal = refusal;
    return 0;
}

/* Some versions of nghttp2 would drop the header and go on. */
static int on_invalid_header(nghttp2_session *frames, const nghttp2_frame *frame,
                             const uint8_t *name, size_t name_size, const uint8_t *value,
                             size_t value_size, uint8_t flags, void *session) {
    (void)frames, (void)frame, (void)name, (void)name_size;
    (void)value, (void)value_size, (void)flags, (void)session;
    return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
}

/* ---- The whole head ---- */

/* A client may split the Cookie header, and a handler must see it whole (RFC 9113, 8.2.3). */
static int join_cookies(pro_http_exchange *exchange) {
    request_head *head = &exchange->head;
    size_t crumbs = 0, size = 0;
    for (size_t i = 0; i < head_count(head); i++)
        if (HEADER_IS(head, head_header(head, i), "cookie")) {
            crumbs++;
            size += head_header(head, i)->value.size + LITERAL_SIZE("; ");
        }
    if (crumbs < 2)
        return 0;
    if (!bytes_reserve(exchange->loop, &head->text, size))
        return 503;
    header *joined = NULL;
    size_t start = head->text.size, kept = 0;
    for (size_t i = 0; i < head_count(head); i++) {
        header line = *head_header(head, i);
        bool is_crumb = HEADER_IS(head, &line, "cookie");
        if (!is_crumb || !joined)
            *head_header(head, kept++) = line;
        if (is_crumb && joined)
            BYTES_PUT_LITERAL(&head->text, "; ");
        else if (is_crumb)
            joined = head_header(head, kept - 1);
        if (is_crumb) {
            bytes_put(&head->text, head_string(head, line.value), line.value.size);
            joined->value = (span){(uint32_t)start, (uint32_t)(head->text.size - start)};
        }
    }
    bytes_put(&head->text, "", 1);
    head->headers.size = kept * sizeof(header);
    return 0;
}

static int finish_head(http2_stream *stream) {
    pro_http_exchange *exchange = &stream->common;
    const char *target = pro_http_target(exchange);
    if (exchange->connection->over_limit)
        return 503;
    if (stream->refusal)
        return stream->refusal;
    if (!*target) /* only CONNECT has no path */
        return 405;
    if (*target != '/' && strcmp(target, "*") != 0)
        return 400;
    if (!pro__http_target_suits(target, exchange->head.target.size, pro_http_method(exchange)))
        return 400;
    return join_cookies(exchange);
}

void pro__http2_dispatch_new_streams(http2_session *self) {
    while (self->new_streams.first) {
        http2_stream *stream = CONTAINER_OF(self->new_streams.first, http2_stream, new_link);
        list_remove(&self->new_streams, &stream->new_link);
        stream->is_new = false;
        pro__http_dispatch(&stream->common, finish_head(stream));
    }
}

static int on_frame(nghttp2_session *frames, const nghttp2_frame *frame, void *session) {
    (void)frames;
    http2_session *self = session;
    if (frame->hd.type == NGHTTP2_SETTINGS && frame->hd.flags & NGHTTP2_FLAG_ACK)
        return pro__http2_recheck_windows(self) ? 0 : NGHTTP2_ERR_CALLBACK_FAILURE;
    if (frame->hd.type == NGHTTP2_HEADERS)
        self->head_due = PRO_FOREVER;
    else if (frame->hd.type != NGHTTP2_DATA)
        return 0;
    http2_stream *stream = find_stream(self, frame->hd.stream_id);
    if (!stream)
        return 0;
    stream->has_request_ended = frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
    if (is_request(frame)) {
        if (stream->has_request_ended)
            stream->common.body.size = 0;
        stream->is_new = true;
        list_append(&self->new_streams, &stream->new_link);
    } else if (stream->has_request_ended) {
        pro__http_continue_reading(&stream->common);
    }
    return 0;
}

/* A frame that makes the server reset its stream costs as much as a reset by the client. */
static int on_invalid_frame(nghttp2_session *frames, const nghttp2_frame *frame, int error,
                            void *session) {
    (void)frames, (void)error;
    http2_session *self = session;
    http2_stream *stream = frame->hd.stream_id ? find_stream(self, frame->hd.stream_id) : NULL;
    self->head_due = PRO_FOREVER;
    if (stream)
        pro__http2_remove_stream(stream, PRO_ECANCELED);
    return count_reset(self);
}

/* A stream that ended well, or that the server has reset, has been removed by now. */
static int on_stream_closed(nghttp2_session *frames, int32_t id, uint32_t code, void *session) {
    (void)frames, (void)code;
    http2_session *self = session;
    http2_stream *stream = find_stream(self, id);
    if (!stream)
        return 0;
    if (!stream->is_new && !stream->common.is_dispatched) /* its header block was at fault */
        self->head_due = PRO_FOREVER;
    pro__http2_remove_stream(stream, PRO_ECANCELED);
    return count_reset(self);
}

void pro__http2_set_request_callbacks(nghttp2_session_callbacks *callbacks) {
    nghttp2_session_callbacks_set_on_begin_frame_callback(callbacks, on_frame_begun);
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_headers_begun);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_invalid_header_callback(callbacks, on_invalid_header);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(callbacks, on_invalid_frame);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, pro__http2_on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_closed);
}
