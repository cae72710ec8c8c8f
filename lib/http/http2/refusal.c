/* Asking a client to send no more of a body, once its reply is whole (RFC 9113, 8.1). The
 * RST_STREAM that does so comes a little later, because curl 7.88 drops a reply that arrives
 * together with it. */
#include "http2.h"

#define REFUSAL_DELAY (250 * PRO_MILLISECOND)

typedef struct refusal {
    int32_t id;
    pro_time due;
} refusal;

static bool reset(http2_session *self, int32_t id) {
    bool is_open = nghttp2_session_get_stream_remote_close(self->frames, id) == 0;
    return !is_open ||
           !nghttp2_submit_rst_stream(self->frames, NGHTTP2_FLAG_NONE, id, NGHTTP2_NO_ERROR);
}

bool pro__http2_refuse_body(http2_session *self, int32_t id) {
    /* A short body can then end without waiting for the reset. It is dropped as it comes. */
    if (nghttp2_session_set_local_window_size(self->frames, NGHTTP2_FLAG_NONE, id, WIDE_WINDOW))
        return false;
    refusal later = {id, pro__http2_due_in(self, REFUSAL_DELAY)};
    bool has_room = self->refusals.size < self->options->stream_limit * sizeof later;
    return (has_room && bytes_add(self->loop, &self->refusals, &later, sizeof later)) ||
           reset(self, id);
}

void pro__http2_send_refusals(http2_session *self) {
    refusal *all = (refusal *)(void *)self->refusals.data;
    size_t count = self->refusals.size / sizeof *all, kept = 0;
    for (size_t i = 0; i < count; i++)
        if (all[i].due > self->now)
            all[kept++] = all[i];
        else if (!reset(self, all[i].id))
            pro__http_connection_close(self->client, PRO_ENOMEM);
    self->refusals.size = kept * sizeof *all;
    if (kept)
        pro__http2_due_in(self, all[0].due - self->now);
    else
        bytes_free(self->loop, &self->refusals);
    if (kept < count)
        pro__http2_schedule(self);
}
