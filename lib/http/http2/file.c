/* Reading files for replies. A read takes no more than the stream's window, and streams take turns,
 * so a client that opens no window holds no file data. */
#include "http2.h"

#include <proactor/file.h>

enum {
    STAGE_SIZE = OUTPUT_SIZE - 1024 /* so that it fits in one write, with the frames' headers */
};

void pro__http2_clear_stage(http2_session *self) {
    file_stage *stage = &self->stage;
    stage->stream = NULL;
    stage->size = 0;
    if (pro_in_flight(&stage->reading)) {
        pro_cancel(&stage->reading);
        return;
    }
    pro_loop_free(self->loop, stage->data, STAGE_SIZE);
    stage->data = NULL;
}

static void on_read(pro_op *op, pro_result result, void *arg) {
    (void)op;
    http2_session *self = arg;
    file_stage *stage = &self->stage;
    if (!stage->stream) {
        pro__http2_clear_stage(self);
    } else if (result.error) {
        pro__http2_cut_off(&stage->stream->common, result.error);
    } else {
        stage->offset = 0;
        stage->size = (size_t)result.bytes;
        pro__http2_resume(stage->stream);
    }
    pro__http2_schedule(self);
}

static size_t window_of(const http2_session *self, const http2_stream *stream) {
    int32_t own = nghttp2_session_get_stream_remote_window_size(self->frames, stream->id);
    int32_t shared = nghttp2_session_get_remote_window_size(self->frames);
    return own <= 0 || shared <= 0 ? 0 : (size_t)(own < shared ? own : shared);
}

static void start_reading(http2_session *self, http2_stream *stream) {
    file_stage *stage = &self->stage;
    const reply_part *part = first_part(&stream->common);
    if (!(stage->data = pro_loop_allocate(self->loop, STAGE_SIZE))) {
        pro__http2_cut_off(&stream->common, PRO_ENOMEM);
        return;
    }
    stage->stream = stream;
    stream->wants_file = false;
    list_remove(&self->streams, &stream->link);
    list_append(&self->streams, &stream->link);
    size_t size = smaller(smaller(STAGE_SIZE, window_of(self, stream)), part->size);
    pro_submit(self->loop, &stage->reading,
               pro_read_at(part->file, stage->data, size, part->offset), on_read, self);
}

void pro__http2_stage_file(http2_session *self) {
    file_stage *stage = &self->stage;
    /* Its window has shrunk since the read, and it must not keep the others waiting. */
    if (stage->size && !window_of(self, stage->stream))
        pro__http2_clear_stage(self);
    if (stage->data)
        return;
    for (list_link *link = self->streams.first; link; link = link->next) {
        http2_stream *stream = CONTAINER_OF(link, http2_stream, link);
        if (stream->wants_file && window_of(self, stream)) {
            start_reading(self, stream);
            return;
        }
    }
}
