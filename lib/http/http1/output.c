/* Writing a reply: one write at a time, with the head in front of the first part. */
#include "http1.h"

#include <proactor/file.h>

#define CONTINUE "HTTP/1.1 100 Continue\r\n\r\n"
#define OK_LINE "HTTP/1.1 200 OK\r\n"
#define LAST_CHUNK "0\r\n\r\n"

enum {
    BRIEF_SIZE = 4096,
    OK_LINE_START = STATUS_LINE_ROOM - LITERAL_SIZE(OK_LINE)
};

static void put_status_line(http1_exchange *self) {
    const reply_state *reply = &self->common.reply;
    if (reply->status == 200) {
        self->head_start = OK_LINE_START;
        memcpy(reply->output.data + OK_LINE_START, OK_LINE, LITERAL_SIZE(OK_LINE));
        return;
    }
    const char *reason = pro_http_reason(reply->status);
    size_t reason_size = strlen(reason);
    self->head_start = STATUS_LINE_ROOM - LITERAL_SIZE("HTTP/1.1 200 \r\n") - reason_size;
    bytes line = {.data = reply->output.data + self->head_start};
    BYTES_PUT_LITERAL(&line, "HTTP/1.1 ");
    bytes_put_number(&line, (uint64_t)reply->status, 10);
    BYTES_PUT_LITERAL(&line, " ");
    bytes_put(&line, reason, reason_size);
    BYTES_PUT_LITERAL(&line, "\r\n");
}

static inline bool may_keep_alive(const http1_exchange *self, int status) {
    const pro_http_exchange *exchange = &self->common;
    return self->parser.framing.keep_alive && !exchange->closes &&
           status != exchange->closing_status && !exchange->connection->service->stopping;
}

bool pro__http1_would_keep_alive(pro_http_exchange *exchange) {
    const http1_exchange *self = http1_of(exchange);
    return may_keep_alive(self, 200) && pro__http1_can_skip_body(self);
}

void pro__http1_commit_copied(pro_http_exchange *exchange) {
    http1_exchange *self = http1_of(exchange);
    self->keeps_alive = true;
    self->is_brief = exchange->reply.size <= BRIEF_SIZE;
    self->head_start = OK_LINE_START;
}

void pro__http1_commit(pro_http_exchange *exchange) {
    http1_exchange *self = http1_of(exchange);
    const head_framing *framing = &self->parser.framing;
    reply_state *reply = &exchange->reply;
    bool is_unsized = reply->has_body && reply->size == PRO_HTTP_UNKNOWN_SIZE;
    /* A handler that writes in pieces may yet read the whole body. */
    bool may_pass_body =
        pro__http1_can_skip_body(self) || (!reply->complete && !framing->has_expectation);
    self->is_chunked = is_unsized && !framing->is_1_0;
    self->keeps_alive =
        may_keep_alive(self, reply->status) && may_pass_body && is_unsized == self->is_chunked;
    self->is_brief = reply->complete && reply->size <= BRIEF_SIZE;
    put_status_line(self);
    if (self->is_chunked)
        BYTES_PUT_LITERAL(&reply->output, "Transfer-Encoding: chunked\r\n");
    if (reply->status == 101)
        BYTES_PUT_LITERAL(&reply->output, "Connection: Upgrade\r\n\r\n");
    else if (self->keeps_alive)
        BYTES_PUT_LITERAL(&reply->output, "Connection: keep-alive\r\n\r\n");
    else
        BYTES_PUT_LITERAL(&reply->output, "Connection: close\r\n\r\n");
}

static bool is_all_sent(const http1_exchange *self) {
    return self->common.reply.complete && !self->head_start && !first_part(&self->common) &&
           self->is_chunked == self->has_sent_last_chunk;
}

static void count_written(http1_exchange *self, uint64_t written, bool is_all) {
    pro_http_exchange *exchange = &self->common;
    reply_part *part = first_part(exchange);
    uint64_t size = written > self->prefix_size ? written - self->prefix_size : 0;
    advance_part(exchange, part, size < part->size ? size : part->size);
    if (is_all) {
        self->is_chunk_open = false;
        pro__http_finish_part(exchange, 0);
    }
}

/* Any other error of a write means that the client has left. */
static int reason_for(int error) {
    bool is_ours = error == PRO_ETIMEDOUT || error == PRO_EOF || error == PRO_EIO ||
                   error == PRO_ENOMEM || error == PRO_EINVAL || error == PRO_EBADF;
    return is_ours ? error : PRO_ECANCELED;
}

static void stop_watching(http1_exchange *self) {
    self->is_brief = false;
    pro__http_connection_watch_write(self->common.connection, false);
}

static void on_written(pro_op *op, pro_result result, void *arg) {
    (void)op;
    http1_exchange *self = arg;
    pro_http_exchange *exchange = &self->common;
    connection *client = exchange->connection;
    self->is_writing = false;
    if (self->is_writing_part)
        count_written(self, result.bytes, !result.error);
    if (client->closed) {
        pro__http_exchange_detach(exchange);
        return;
    }
    if (result.error)
        pro__http_connection_close(client, reason_for(result.error));
    else if (client->is_write_watched)
        stop_watching(self);
    if (client->closed)
        return;
    self->watch_due = PRO_FOREVER;
    if (is_all_sent(self)) {
        pro__http1_finish(self);
    } else {
        http1_update_due(self);
        pro__http1_send(exchange);
    }
}

/* An old reading of the clock will do, since it only has the write watched sooner. */
static inline void begin_write(http1_exchange *self) {
    const service *owner = self->common.connection->service;
    self->watch_due = time_after(owner->now, owner->options->idle_timeout / WATCH_DIVISOR);
    self->is_writing = true;
    http1_update_due(self);
}

static void submit(http1_exchange *self, pro_request request) {
    begin_write(self);
    pro_submit(self->common.loop, &self->writing, request, on_written, self);
}

typedef struct gathering {
    pro_iovec pieces[4];
    size_t count;
    size_t size;
} gathering;

static inline void gather(gathering *all, const char *data, size_t size) {
    pro_iovec *last = all->count ? &all->pieces[all->count - 1] : NULL;
    all->size += size;
    if (last && (char *)last->data + last->size == data)
        last->size += size;
    else if (size)
        all->pieces[all->count++] = (pro_iovec){(void *)data, size};
}

/* Adds what comes before a chunk's data: the end of the last chunk, and this one's size. */
static void gather_chunk_line(http1_exchange *self, gathering *all, const reply_part *part) {
    bytes line = BYTES_IN(self->chunk_line);
    if (self->owes_line_end)
        BYTES_PUT_LITERAL(&line, "\r\n");
    self->owes_line_end = false;
    if (part && part->size && !self->is_chunk_open) {
        bytes_put_number(&line, part->size, 16);
        BYTES_PUT_LITERAL(&line, "\r\n");
        self->is_chunk_open = true;
    } else if (!part && self->common.reply.complete) {
        BYTES_PUT_LITERAL(&line, LAST_CHUNK);
        self->has_sent_last_chunk = true;
    }
    gather(all, line.data, line.size);
}

static void send_next(http1_exchange *self) {
    pro_http_exchange *exchange = &self->common;
    const reply_state *reply = &exchange->reply;
    pro_handle *socket = exchange->connection->socket;
    const reply_part *part = first_part(exchange);
    self->is_writing_part = false;
    if (self->wants_continue) {
        self->wants_continue = false;
        submit(self, pro_write(socket, CONTINUE, LITERAL_SIZE(CONTINUE)));
        return;
    }
    if (!part && !reply->complete && !self->owes_line_end)
        return;
    gathering all;
    all.count = all.size = 0;
    if (self->head_start)
        gather(&all, reply->output.data + self->head_start, reply->head_end - self->head_start);
    self->head_start = 0;
    if (self->is_chunked)
        gather_chunk_line(self, &all, part);
    self->prefix_size = all.size;
    bool is_file = part && part->file && part->size;
    self->is_writing_part = part && !(is_file && all.count);
    if (is_file && !all.count) {
        self->owes_line_end = self->is_chunked;
        submit(self, pro_send_file(socket, part->file, part->offset, part->size));
        return;
    }
    if (part && !is_file && part->size) {
        gather(&all, part->data, (size_t)part->size);
        gather(&all, "\r\n", self->is_chunked ? 2 : 0);
    }
    /* With nothing to write, the reply or its empty part still ends from the loop. */
    submit(self, all.count == 1 ? pro_write(socket, all.pieces[0].data, all.pieces[0].size)
                 : all.count    ? pro_writev(socket, all.pieces, all.count)
                                : pro_nop());
}

/* The usual reply, whose body was copied behind its head. */
static void send_output(http1_exchange *self) {
    const reply_state *reply = &self->common.reply;
    size_t start = self->head_start;
    self->head_start = 0;
    self->prefix_size = reply->head_end - start;
    self->is_writing_part = true;
    begin_write(self);
    pro_submit(self->common.loop, &self->writing,
               pro_write(self->common.connection->socket, reply->output.data + start,
                         reply->output.size - start),
               on_written, self);
}

void pro__http1_send(pro_http_exchange *exchange) {
    http1_exchange *self = http1_of(exchange);
    const reply_state *reply = &exchange->reply;
    if (self->is_writing)
        return;
    if (first_part(exchange) == &reply->whole && reply->output.size > reply->head_end)
        send_output(self);
    else
        send_next(self);
}
