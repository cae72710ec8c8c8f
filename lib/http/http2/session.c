/* An HTTP/2 connection: its steps, its time limits and its end. */
#include "http2.h"

enum {
    INPUT_SLICE = 16 * 1024, /* so that a flood of small frames cannot hold the loop */
    SIZE_PREFIX = _Alignof(max_align_t)
};

const char *pro_http_protocols(void) {
    return "h2,http/1.1,http/1.0";
}

/* ---- Memory. nghttp2 frees without a size, so each block carries its own. ---- */

static void *take_memory(size_t size, void *loop) {
    char *block = size < SIZE_MAX / 2 ? pro_loop_allocate(loop, size + SIZE_PREFIX) : NULL;
    return block ? (char *)memcpy(block, &size, sizeof size) + SIZE_PREFIX : NULL;
}

static size_t size_of_memory(const void *memory) {
    size_t size;
    memcpy(&size, (const char *)memory - SIZE_PREFIX, sizeof size);
    return size;
}

static void give_memory(void *memory, void *loop) {
    if (memory)
        pro_loop_free(loop, (char *)memory - SIZE_PREFIX, size_of_memory(memory) + SIZE_PREFIX);
}

static void *take_zeroed_memory(size_t count, size_t size, void *loop) {
    void *memory = size && count > SIZE_MAX / size ? NULL : take_memory(count * size, loop);
    return memory ? memset(memory, 0, count * size) : NULL;
}

static void *resize_memory(void *memory, size_t size, void *loop) {
    void *resized = take_memory(size, loop);
    if (resized && memory) {
        memcpy(resized, memory, smaller(size, size_of_memory(memory)));
        give_memory(memory, loop);
    }
    return resized;
}

/* ---- Streams ---- */

void pro__http2_remove_stream(http2_stream *stream, int error) {
    http2_session *self = session_of(stream);
    nghttp2_session_set_stream_user_data(self->frames, stream->id, NULL);
    list_remove(&self->streams, &stream->link);
    if (stream->is_new)
        list_remove(&self->new_streams, &stream->new_link);
    if (self->stage.stream == stream)
        pro__http2_clear_stage(self);
    pro__http2_drop_body(stream);
    if (!self->streams.first)
        self->idle_due = pro__http2_due_in(self, self->options->idle_timeout);
    if (error)
        pro__http_exchange_break(&stream->common, error);
    pro__http_exchange_detach_later(&stream->common);
}

static void break_streams(http2_session *self, int error) {
    while (self->streams.first)
        pro__http2_remove_stream(CONTAINER_OF(self->streams.first, http2_stream, link), error);
}

void pro__http2_terminate(http2_session *self, uint32_t code) {
    if (self->is_terminating)
        return;
    self->is_terminating = true;
    if (nghttp2_session_terminate_session(self->frames, code))
        pro__http_connection_close(self->client, PRO_ENOMEM);
    pro__http2_schedule(self);
}

static bool has_had_request(const http2_session *self) {
    return nghttp2_session_get_last_proc_stream_id(self->frames) != 0;
}

/* The first GOAWAY only announces the stop, so requests that are on their way are still served. */
static void announce_stop(http2_session *self) {
    self->notice_due = PRO_FOREVER;
    self->goaway_due = pro__http2_due_in(self, STOP_GRACE);
    nghttp2_submit_shutdown_notice(self->frames); /* without it, the final one is enough */
    pro__http2_schedule(self);
}

/* ---- Steps ---- */

static void destroy_if_unused(http2_session *self) {
    connection *client = self->client;
    if (self->is_step_queued || pro_in_flight(&self->writing) ||
        pro_in_flight(&self->stage.reading))
        return;
    nghttp2_session_del(self->frames);
    bytes_free(self->loop, &self->refusals);
    bytes_free(self->loop, &self->output);
    pro_loop_free(self->loop, self, sizeof *self);
    client->state = NULL;
    pro__http_connection_release(client);
}

static void take_input(http2_session *self) {
    connection *client = self->client;
    size_t size = smaller(client->input->size, INPUT_SLICE);
    /* A callback that closed the connection would release the buffer that is being parsed. */
    pro_buffer *input = client->input;
    client->input = NULL;
    ssize_t used = self->is_terminating
                       ? 0
                       : nghttp2_session_mem_recv(self->frames, (uint8_t *)input->data, size);
    client->input = input;
    connection_consume(client, size);
    if (client->closed)
        return;
    if (self->notice_due != PRO_FOREVER && has_had_request(self))
        announce_stop(self);
    if (used == NGHTTP2_ERR_NOMEM)
        pro__http_connection_close(client, PRO_ENOMEM);
    else if (used < 0) /* a wrong preface, or a flood that nghttp2 has seen for itself */
        pro__http2_terminate(self, used == NGHTTP2_ERR_BAD_CLIENT_MAGIC
                                       ? NGHTTP2_PROTOCOL_ERROR
                                       : NGHTTP2_ENHANCE_YOUR_CALM);
    else if (!self->is_terminating)
        pro__http2_dispatch_new_streams(self);
}

static pro_handler on_written;

static void write_output(http2_session *self) {
    connection *client = self->client;
    pro__http2_reopen_window(self);
    int error = pro__http2_fill_output(self);
    if (error)
        pro__http_connection_close(client, error);
    if (!client->closed)
        pro__http2_stage_file(self); /* the read overlaps the write */
    if (client->closed)
        return;
    if (self->output.size) {
        self->watch_due = pro__http2_due_in(self, self->options->idle_timeout / WATCH_DIVISOR);
        pro_submit(self->loop, &self->writing,
                   pro_write(client->socket, self->output.data, self->output.size), on_written,
                   self);
        return;
    }
    bytes_free(self->loop, &self->output);
    if (!nghttp2_session_want_read(self->frames) || self->is_terminating) {
        break_streams(self, PRO_ECANCELED);
        pro__http_connection_linger(client);
    } else if (client->input) {
        pro__http2_schedule(self);
    } else if (client->input_ended) {
        pro__http_connection_close(client, PRO_ECANCELED);
    }
}

static void step(http2_session *self) {
    connection *client = self->client;
    if (!client->closed && !client->lingering && !pro_in_flight(&self->writing)) {
        self->now = pro_now();
        self->is_in_step = true;
        if (client->input)
            take_input(self);
        if (!client->closed)
            write_output(self);
        self->is_in_step = false;
    }
    if (client->closed)
        destroy_if_unused(self);
}

static void on_written(pro_op *op, pro_result result, void *arg) {
    (void)op;
    http2_session *self = arg;
    self->output.size = 0;
    self->watch_due = PRO_FOREVER;
    if (result.error)
        pro__http_connection_close(self->client,
                                   result.error == PRO_ETIMEDOUT ? PRO_ETIMEDOUT : PRO_ECANCELED);
    pro__http_connection_watch_write(self->client, false);
    step(self);
}

static void on_scheduled(pro_task *task) {
    http2_session *self = CONTAINER_OF(task, http2_session, step);
    self->is_step_queued = false;
    step(self);
}

void pro__http2_schedule(http2_session *self) {
    if (self->is_step_queued)
        return;
    self->is_step_queued = true;
    pro_defer(self->loop, &self->step);
}

static void on_input(connection *client) {
    step(client->state);
}

/* ---- Time. The connection's `due` only gets earlier, until on_due finds it anew. ---- */

pro_time pro__http2_due_in(http2_session *self, pro_time duration) {
    pro_time due = time_after(self->is_in_step ? self->now : pro_now(), duration);
    if (due < self->client->due)
        connection_set_due(self->client, due);
    return due;
}

static bool has_passed(http2_session *self, pro_time *due) {
    if (*due > self->now) {
        connection_set_due(self->client, earlier(self->client->due, *due));
        return false;
    }
    *due = PRO_FOREVER;
    return true;
}

static void check_stream(http2_session *self, http2_stream *stream) {
    if (has_passed(self, &stream->read_due) && stream->common.body.reader)
        pro__http_fail_body(&stream->common, PRO_ETIMEDOUT, 408);
    if (!has_passed(self, &stream->send_due))
        return;
    /* It may only be waiting behind streams that the client prefers. */
    if (self->data_due > self->now &&
        nghttp2_session_get_stream_remote_window_size(self->frames, stream->id) > 0) {
        stream->send_due = self->data_due;
        has_passed(self, &stream->send_due);
    } else {
        pro__http2_cut_off(&stream->common, PRO_ETIMEDOUT);
    }
}

static void send_goaway(http2_session *self) {
    if (nghttp2_submit_goaway(self->frames, NGHTTP2_FLAG_NONE,
                              nghttp2_session_get_last_proc_stream_id(self->frames),
                              NGHTTP2_NO_ERROR, NULL, 0))
        pro__http_connection_close(self->client, PRO_ENOMEM);
    pro__http2_schedule(self);
}

static void on_due(connection *client) {
    http2_session *self = client->state;
    self->now = pro_now();
    if (has_passed(self, &self->notice_due))
        announce_stop(self);
    if (has_passed(self, &self->goaway_due))
        send_goaway(self);
    pro__http2_send_refusals(self);
    if (has_passed(self, &self->watch_due))
        pro__http_connection_watch_write(client, true);
    if (client->is_write_watched) { /* all else waits for that write, which has its own limit */
        pro__http2_due_in(self, self->options->idle_timeout / WATCH_DIVISOR);
        return;
    }
    for (list_link *next, *link = self->streams.first; link && !client->closed; link = next) {
        next = link->next;
        check_stream(self, CONTAINER_OF(link, http2_stream, link));
    }
    if (has_passed(self, &self->head_due) ||
        (!self->streams.first && has_passed(self, &self->idle_due)))
        pro__http2_terminate(self, NGHTTP2_NO_ERROR);
}

/* A client that has seen a GOAWAY sends no request, not even its first. */
static void on_stop(connection *client) {
    http2_session *self = client->state;
    pro_time time_left = client->new_until - pro_now();
    if (time_left > 0 && !has_had_request(self))
        self->notice_due = pro__http2_due_in(self, time_left);
    else
        announce_stop(self);
}

static void on_close(connection *client, int error) {
    http2_session *self = client->state;
    if (!self)
        return;
    break_streams(self, error);
    pro__http2_schedule(self);
}

/* ---- Starting ---- */

static int create_frames(http2_session *self) {
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_option *option = NULL;
    nghttp2_mem memory = {self->loop, take_memory, give_memory, take_zeroed_memory, resize_memory};
    int error = nghttp2_session_callbacks_new(&callbacks) || nghttp2_option_new(&option);
    if (!error) {
        pro__http2_set_request_callbacks(callbacks);
        pro__http2_set_reply_callbacks(callbacks);
        nghttp2_option_set_no_auto_window_update(option, 1);
        nghttp2_option_set_no_closed_streams(option, 1);
#ifdef HAVE_MAX_CONTINUATIONS
        nghttp2_option_set_max_continuations(option, SIZE_MAX); /* request.c has its own limit */
#endif
        nghttp2_session *frames;
        error = nghttp2_session_server_new3(&frames, callbacks, self, option, &memory);
        self->frames = error ? NULL : frames;
    }
    nghttp2_option_del(option);
    nghttp2_session_callbacks_del(callbacks);
    return error;
}

/* It covers the windows of all streams, so those that no handler reads cannot hold up the rest. */
static int32_t connection_window(const http2_session *self) {
    return (int32_t)self->options->stream_limit * FIRST_WINDOW +
           WIDE_STREAM_LIMIT * (WIDE_WINDOW - FIRST_WINDOW);
}

static bool begin(http2_session *self) {
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, (uint32_t)self->options->stream_limit},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, FIRST_WINDOW},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, (uint32_t)self->options->head_limit}};
    /* The first line of the preface has gone to the parser of HTTP/1. */
    return !create_frames(self) &&
           !nghttp2_submit_settings(self->frames, NGHTTP2_FLAG_NONE, settings,
                                    sizeof settings / sizeof *settings) &&
           !nghttp2_session_set_local_window_size(self->frames, NGHTTP2_FLAG_NONE, 0,
                                                  connection_window(self)) &&
           nghttp2_session_mem_recv(self->frames, (const uint8_t *)HTTP2_PREFACE_LINE,
                                    LITERAL_SIZE(HTTP2_PREFACE_LINE)) > 0;
}

static void start(connection *client) {
    pro_loop *loop = client->service->loop;
    http2_session *self = client->state = pro_loop_allocate(loop, sizeof *self);
    if (!self) {
        pro__http_connection_close(client, PRO_ENOMEM);
        return;
    }
    *self = (http2_session){.client = client,
                            .loop = loop,
                            .options = client->service->options,
                            .step.run = on_scheduled,
                            .watch_due = PRO_FOREVER,
                            .notice_due = PRO_FOREVER,
                            .goaway_due = PRO_FOREVER};
    client->references++;
    self->head_due = pro__http2_due_in(self, self->options->head_timeout);
    self->idle_due = pro__http2_due_in(self, self->options->idle_timeout);
    if (!begin(self))
        pro__http_connection_close(client, PRO_ENOMEM);
    else if (client->over_limit)
        announce_stop(self);
    else if (client->service->stopping)
        on_stop(client);
    step(self);
}

static void commit(pro_http_exchange *exchange) {
    (void)exchange; /* the status is not part of the text, and nothing else is needed */
}

const protocol *pro__http2_protocol(void) {
    static const protocol http2 = {.start = start,
                                   .on_input = on_input,
                                   .on_due = on_due,
                                   .on_stop = on_stop,
                                   .on_close = on_close,
                                   .commit = commit,
                                   .send = pro__http2_send,
                                   .take = pro__http2_take,
                                   .cut_off = pro__http2_cut_off};
    return &http2;
}
