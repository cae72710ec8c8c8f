/* A request's body. The client's window reopens only as the handler reads, which bounds what waits
 * here. */
#include "http2.h"

enum {
    BLOCK_SIZE = 8192
};

typedef struct body_block {
    list_link link;
    size_t start;
    size_t end;
    char data[BLOCK_SIZE - sizeof(list_link) - 2 * sizeof(size_t)];
} body_block;

static body_block *block_of(list_link *link) {
    return link ? CONTAINER_OF(link, body_block, link) : NULL;
}

static bool keep(http2_session *self, http2_stream *stream, const uint8_t *data, size_t size) {
    while (size) {
        body_block *last = block_of(stream->blocks.last);
        if (!last || last->end == sizeof last->data) {
            if (!(last = pro_loop_allocate(self->loop, sizeof *last)))
                return false;
            last->start = last->end = 0;
            list_append(&stream->blocks, &last->link);
        }
        size_t piece = smaller(size, sizeof last->data - last->end);
        memcpy(last->data + last->end, data, piece);
        last->end += piece;
        stream->buffered += piece;
        self->buffered += piece;
        data += piece;
        size -= piece;
    }
    return true;
}

/* Removes up to `size` bytes. `data`, unless NULL, gets them. */
static size_t remove_bytes(http2_stream *stream, char *data, size_t size) {
    http2_session *self = session_of(stream);
    size = smaller(size, stream->buffered);
    for (size_t done = 0; done < size;) {
        body_block *first = block_of(stream->blocks.first);
        size_t piece = smaller(size - done, first->end - first->start);
        if (data)
            memcpy(data + done, first->data + first->start, piece);
        first->start += piece;
        done += piece;
        if (first->start == first->end) {
            list_remove(&stream->blocks, &first->link);
            pro_loop_free(self->loop, first, sizeof *first);
        }
    }
    stream->buffered -= size;
    self->buffered -= size;
    return size;
}

static void set_wide(http2_stream *stream, bool is_wide) {
    http2_session *self = session_of(stream);
    self->wide_streams = self->wide_streams - stream->is_wide + is_wide;
    stream->is_wide = is_wide;
}

void pro__http2_drop_body(http2_stream *stream) {
    remove_bytes(stream, NULL, stream->buffered);
    set_wide(stream, false);
}

int pro__http2_on_data(nghttp2_session *frames, uint8_t flags, int32_t id, const uint8_t *data,
                       size_t size, void *session) {
    (void)frames, (void)flags;
    http2_stream *stream = find_stream(session, id);
    if (!stream)
        return 0;
    if (keep(session, stream, data, size))
        pro__http_continue_reading(&stream->common);
    else
        pro__http2_cut_off(&stream->common, PRO_ENOMEM);
    return 0;
}

/* nghttp2 would wait until half of the connection's window has been read. That never happens if
 * streams whose handlers do not read hold more than the other half. */
void pro__http2_reopen_window(http2_session *self) {
    int32_t unused =
        nghttp2_session_get_effective_recv_data_length(self->frames) - (int32_t)self->buffered;
    if (unused > 0 && unused >= nghttp2_session_get_local_window_size(self->frames) &&
        nghttp2_submit_window_update(self->frames, NGHTTP2_FLAG_NONE, 0, unused))
        pro__http_connection_close(self->client, PRO_ENOMEM);
}

/* Older versions of nghttp2 would wait for another read, which may never get a byte. */
bool pro__http2_recheck_windows(http2_session *self) {
    for (list_link *link = self->streams.first; link; link = link->next)
        if (nghttp2_session_consume_stream(self->frames, CONTAINER_OF(link, http2_stream, link)->id,
                                           0))
            return false;
    return true;
}

/* The handler is about to take `size` bytes. False if memory ran out. */
static bool reopen_stream_window(http2_stream *stream, size_t size) {
    http2_session *self = session_of(stream);
    bool is_large = stream->common.body.taken + stream->buffered >= FIRST_WINDOW / 2;
    if (is_large && !stream->is_wide && self->wide_streams < WIDE_STREAM_LIMIT) {
        set_wide(stream, true);
        if (nghttp2_session_set_local_window_size(self->frames, NGHTTP2_FLAG_NONE, stream->id,
                                                  WIDE_WINDOW))
            return false;
    }
    return !nghttp2_session_consume_stream(self->frames, stream->id, size);
}

static pro_result wait_for_body(http2_stream *stream) {
    http2_session *self = session_of(stream);
    if (stream->expects_continue && !stream->common.reply.committed) {
        nghttp2_nv status = {(uint8_t *)":status", (uint8_t *)"100", LITERAL_SIZE(":status"), 3, 0};
        stream->expects_continue = false;
        if (nghttp2_submit_headers(self->frames, NGHTTP2_FLAG_NONE, stream->id, NULL, &status, 1,
                                   NULL) < 0)
            return pro_result_of_error(PRO_ENOMEM);
        pro__http2_schedule(self);
    }
    stream->read_due = pro__http2_due_in(self, self->options->idle_timeout);
    return pro_result_of_error(PRO_EAGAIN);
}

pro_result pro__http2_take(pro_http_exchange *exchange, char *data, size_t size) {
    http2_stream *stream = http2_of(exchange);
    http2_session *self = session_of(stream);
    if (stream->has_request_ended && size >= stream->buffered)
        set_wide(stream, false);
    if (!stream->buffered)
        return stream->has_request_ended ? pro_result_of_error(PRO_EOF) : wait_for_body(stream);
    size = smaller(size, stream->buffered);
    if (!stream->has_request_ended && !reopen_stream_window(stream, size))
        return pro_result_of_error(PRO_ENOMEM);
    stream->expects_continue = false;
    pro__http2_schedule(self);
    return (pro_result){.bytes = remove_bytes(stream, data, size)};
}
