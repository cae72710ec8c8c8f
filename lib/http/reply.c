/* The calls that end an exchange. */
#include "exchange.h"
#include "shared_output.h"

#include <stdio.h>

#define PLAIN_TEXT "text/plain; charset=utf-8"

static void complete(pro_http_exchange *self) {
    if (!self->reply.broken && !self->reply.complete) {
        self->reply.complete = true;
        self->connection->protocol->send(self);
    }
    pro__http_exchange_end(self);
}

static void cut_off(pro_http_exchange *self, int error) {
    if (!self->reply.broken && !self->reply.complete)
        self->connection->protocol->cut_off(self, error);
    pro__http_exchange_end(self);
}

/* Commits the head of a whole reply, with room for `copied_size` bytes of body. If it returns false
 * the exchange has ended in another way. */
static inline bool begin_whole(pro_http_exchange *self, int status, const char *type, uint64_t size,
                               size_t copied_size) {
    if (self->ended)
        return false;
    int error = pro_http_begin(self, status, type, size);
    if (!error && size == PRO_HTTP_UNKNOWN_SIZE)
        error = PRO_EINVAL;
    if (!error && !self->reply.broken) {
        self->reply.complete = true;
        if (pro__http_commit(self, self->is_head ? 0 : copied_size))
            return true;
        self->reply.complete = false;
        error = PRO_ENOMEM;
    }
    pro_http_fail(self, error);
    return false;
}

static inline void send_whole(pro_http_exchange *self, const char *data, pro_handle *file,
                              uint64_t offset) {
    reply_state *reply = &self->reply;
    if (reply->has_body && reply->size) {
        reply->whole.data = data;
        reply->whole.file = file ? pro_handle_retain(file) : NULL;
        reply->whole.offset = offset;
        reply->whole.size = reply->size;
        list_append(&reply->parts, &reply->whole.link);
    }
    self->connection->protocol->send(self);
    pro__http_exchange_end(self);
}

static void check_body(pro_http_exchange *self, const void *source, uint64_t size) {
    if (size && !source && !self->is_head)
        self->reply.fault = PRO_EINVAL;
}

void pro_http_reply(pro_http_exchange *exchange, int status, const char *type, const void *data,
                    size_t size) {
    check_body(exchange, data, size);
    if (!begin_whole(exchange, status, type, size, size))
        return;
    reply_state *reply = &exchange->reply;
    if (reply->has_body)
        bytes_put(&reply->output, data, size);
    send_whole(exchange, reply->output.data + reply->head_end, NULL, 0);
}

void pro_http_reply_text(pro_http_exchange *exchange, int status, const char *text) {
    pro_http_reply(exchange, status, PLAIN_TEXT, text, text ? strlen(text) : 0);
}

void pro_http_reply_borrowed(pro_http_exchange *exchange, int status, const char *type,
                             const void *data, size_t size, void (*release)(void *owner),
                             void *owner) {
    reply_state *reply = &exchange->reply;
    check_body(exchange, data, size);
    if (!begin_whole(exchange, status, type, size, 0)) {
        if (release)
            release(owner);
        return;
    }
    reply->release = release;
    reply->owner = owner;
    /* One write from one place costs less than a gathering one. */
    if (reply->has_body && size <= reply->output.capacity - reply->output.size) {
        bytes_put(&reply->output, data, size);
        data = reply->output.data + reply->head_end;
    }
    send_whole(exchange, data, NULL, 0);
}

/* If it returns false the exchange has ended in another way. */
static bool renew_shared(pro_http_exchange *self, const pro_http_headers *headers, const void *data,
                         size_t size, shared_output **latest) {
    size_t added_end = self->reply.output.size;
    pro_http_add_headers(self, headers);
    if (!begin_whole(self, 200, NULL, size, 0))
        return false;
    pro__http_shared_output_release(*latest);
    *latest = pro__http_share_output(self, added_end, data);
    if (*latest)
        return true;
    self->reply.complete = false;
    cut_off(self, PRO_ENOMEM);
    return false;
}

void pro__http_reply_shared(pro_http_exchange *exchange, const pro_http_headers *headers,
                            const void *data, size_t size, shared_output **latest) {
    if (!pro__http_can_share_output(exchange)) {
        pro_http_add_headers(exchange, headers);
        pro_http_reply(exchange, 200, NULL, data, size);
    } else if (pro__http_reuse_output(exchange, *latest) ||
               renew_shared(exchange, headers, data, size, latest)) {
        send_whole(exchange, exchange->reply.output.data + exchange->reply.head_end, NULL, 0);
    }
}

void pro_http_reply_file(pro_http_exchange *exchange, int status, const char *type,
                         pro_handle *file, uint64_t offset, uint64_t size) {
    check_body(exchange, file, size);
    if (begin_whole(exchange, status, type, size, 0))
        send_whole(exchange, NULL, file, offset);
}

/* Forgets a reply that has begun but is not committed. After a fault, its headers go too. */
static void start_again(reply_state *reply) {
    if (reply->fault)
        reply->output.size = STATUS_LINE_ROOM;
    else if (reply->status)
        reply->output.size = reply->added_end;
    reply->status = reply->fault = 0;
}

static int status_for(int error) {
    if (error == PRO_ENOMEM || error == PRO_EMFILE || error == PRO_EFULL)
        return 503;
    return error == PRO_ETIMEDOUT ? 504 : 500;
}

void pro_http_reply_error(pro_http_exchange *exchange, int status) {
    reply_state *reply = &exchange->reply;
    const pro_http_options *options = exchange->connection->service->options;
    if (exchange->ended)
        return;
    if (reply->committed || reply->broken) {
        if (!reply->status)
            reply->status = status; /* for a log, as with any other reply to a client that left */
        cut_off(exchange, PRO_ECANCELED);
        return;
    }
    if (reply->fault || status < 200 || status > 599)
        status = status_for(reply->fault);
    start_again(reply);
    exchange->owner++;
    bool has_hook = options->on_error && !reply->is_error_page; /* or the hook itself has failed */
    reply->is_error_page = true;
    if (has_hook) {
        options->on_error(exchange, status, options->arg);
        return;
    }
    char text[STATUS_LINE_ROOM];
    snprintf(text, sizeof text, "%d %s\n", status, pro_http_reason(status));
    pro_http_reply_text(exchange, status, text);
}

void pro_http_fail(pro_http_exchange *exchange, int error) {
    reply_state *reply = &exchange->reply;
    if (exchange->ended)
        return;
    int body_status = exchange->body.status;
    if (reply->committed || reply->broken || (exchange->cancelled && !body_status)) {
        cut_off(exchange, error ? error : PRO_ECANCELED);
        return;
    }
    /* With no headers added, the plain page fits in the exchange and cannot fail in its turn. */
    if (reply->is_error_page && !reply->fault)
        reply->fault = error ? error : PRO_EINVAL;
    exchange->closes |= body_status != 0;
    pro_http_reply_error(exchange, body_status ? body_status : status_for(error));
}

void pro_http_end(pro_http_exchange *exchange) {
    reply_state *reply = &exchange->reply;
    if (exchange->ended)
        return;
    if (!reply->status && !exchange->cancelled) {
        pro_http_reply(exchange, 200, NULL, NULL, 0);
        return;
    }
    if (!reply->committed) {
        if (reply->size == PRO_HTTP_UNKNOWN_SIZE && !exchange->is_head)
            reply->size = 0;
        int error = !reply->status ? exchange->cancelled
                    : reply->fault ? reply->fault
                                   : reply->broken;
        if (error || !pro__http_commit(exchange, 0)) {
            pro_http_fail(exchange, error ? error : PRO_ENOMEM);
            return;
        }
    }
    if (reply->has_body && reply->size != PRO_HTTP_UNKNOWN_SIZE && reply->written < reply->size)
        cut_off(exchange, PRO_EABORTED);
    else
        complete(exchange);
}

int pro_http_status(const pro_http_exchange *exchange) {
    return exchange->reply.status;
}

uint64_t pro_http_bytes_sent(const pro_http_exchange *exchange) {
    return exchange->reply.sent;
}
