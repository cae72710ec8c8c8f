/* From one request to the next. */
#include "http1.h"

#define PROTOCOL_WAIT (100 * PRO_MILLISECOND)

_Static_assert(sizeof(http1_exchange) <= 4096, "the loop's cache rounds it up to a power of two");

static http1_exchange *begin_exchange(connection *client) {
    pro_http_exchange *exchange = pro__http_exchange_create(client, sizeof(http1_exchange));
    if (!exchange) {
        pro__http_connection_close(client, PRO_ENOMEM);
        return NULL;
    }
    http1_exchange *self = http1_of(exchange);
    memset(&self->read_due, 0,
           offsetof(http1_exchange, parser) - offsetof(http1_exchange, read_due));
    self->read_due = self->watch_due = PRO_FOREVER;
    parser_init(&self->parser, &client->service->parsing, &exchange->head);
    return client->state = self;
}

static void dispatch(http1_exchange *self) {
    pro_http_exchange *exchange = &self->common;
    connection *client = exchange->connection;
    head_parser *parser = &self->parser;
    if (!parser->refusal && parser->framing.body_size == PRO_HTTP_UNKNOWN_SIZE) {
        self->chunks = pro_http_allocate(exchange, sizeof *self->chunks);
        if (self->chunks)
            pro__http_chunks_init(self->chunks, client->service->options->head_limit);
        else
            parser_refuse(parser, 503);
    }
    client->has_head_deadline = false;
    client->has_served = true;
    http1_update_due(self);
    /* After a refusal or a CONNECT, there is no telling where the next request would begin. */
    bool is_lost = parser->refusal || (exchange->head.method.size == LITERAL_SIZE("CONNECT") &&
                                       strcmp(pro_http_method(exchange), "CONNECT") == 0);
    exchange->closes = is_lost;
    exchange->body.size = is_lost ? PRO_HTTP_UNKNOWN_SIZE : parser->framing.body_size;
    self->body_left = exchange->body.size;
    if (is_lost)
        exchange->body.error = PRO_EINVAL;
    /* It is detached only from the loop, so it outlives the handler's call. */
    pro__http_dispatch(exchange, parser->refusal);
    if (client->input_ended)
        pro__http_exchange_half_close(exchange);
}

static void refuse(connection *client, int status) {
    http1_exchange *self = client->state ? client->state : begin_exchange(client);
    if (!self)
        return;
    parser_refuse(&self->parser, status);
    dispatch(self);
}

static void stop_awaiting_protocol(connection *client) {
    if (client->awaits_protocol)
        connection_set_due(client, after_now(REFUSAL_TIME));
    client->awaits_protocol = false;
}

/* ---- Switching to HTTP/2 ---- */

static bool input_could_be(const connection *client, const char *expected) {
    const pro_buffer *input = client->input;
    return !input || memcmp(input->data, expected, smaller(input->size, strlen(expected))) == 0;
}

static bool may_speak_http2(const connection *client) {
    return pro__http2_protocol() && !client->service->options->http1_only && !client->has_served;
}

/* The preface is the same after ALPN as with prior knowledge, so it alone decides. */
static bool is_preface(const http1_exchange *self) {
    const pro_http_exchange *exchange = &self->common;
    return self->parser.refusal == 505 && may_speak_http2(exchange->connection) &&
           self->parser.size == LITERAL_SIZE(HTTP2_PREFACE_LINE) &&
           strcmp(pro_http_method(exchange), "PRI") == 0 &&
           strcmp(pro_http_target(exchange), "*") == 0 &&
           strcmp(pro_http_version(exchange), "HTTP/2.0") == 0 &&
           input_could_be(exchange->connection, HTTP2_PREFACE_REST);
}

static void switch_to_http2(http1_exchange *self) {
    connection *client = self->common.connection;
    client->state = NULL;
    pro__http_exchange_release(&self->common);
    client->protocol = pro__http2_protocol();
    client->protocol->start(client);
}

/* ---- Between requests ---- */

static inline void skip_body(connection *client) {
    while (client->input && client->skip_size) {
        size_t size = smaller(client->input->size, client->skip_size);
        client->skip_size -= (uint32_t)size;
        client->has_head_deadline = false;
        connection_consume(client, size);
        service_now(client->service);
    }
}

static bool is_inside_request(const connection *client) {
    const http1_exchange *self = client->state;
    return self && parser_has_begun(&self->parser);
}

/* The idle time counts from the service's last reading of the clock. */
static void wait_for_request(connection *client) {
    const pro_http_options *options = client->service->options;
    if (client->input_ended) {
        pro__http_connection_close(client, PRO_ECANCELED);
    } else if (!client->state && !client->skip_size) {
        if (!client->service->stopping) /* or the end of a skipped body would put off the close */
            connection_set_due(client, time_after(client->service->now, options->idle_timeout));
    } else if (!client->has_head_deadline &&
               (!client->service->stopping || is_inside_request(client))) {
        client->has_head_deadline = true;
        connection_set_due(client, after_now(options->head_timeout));
    }
}

static void read_request(connection *client) {
    if (client->over_limit && !client->state) {
        stop_awaiting_protocol(client);
        if (!client->input || !may_speak_http2(client) ||
            !input_could_be(client, HTTP2_PREFACE_LINE)) {
            refuse(client, 503);
            return;
        }
    }
    skip_body(client);
    while (client->input) {
        http1_exchange *self = client->state ? client->state : begin_exchange(client);
        if (!self)
            return;
        const pro_buffer *input = client->input;
        connection_consume(client, pro__http_parser_feed(&self->parser, input->data, input->size));
        if (self->parser.part != HEAD_ENDED)
            continue;
        if (is_preface(self))
            switch_to_http2(self);
        else if (client->over_limit)
            refuse(client, 503);
        else
            dispatch(self);
        return;
    }
    wait_for_request(client);
}

void pro__http1_finish(http1_exchange *self) {
    connection *client = self->common.connection;
    bool may_send_more = self->body_left || client->input;
    bool goes_on =
        self->keeps_alive && pro__http1_can_skip_body(self) && !client->service->stopping;
    if (!self->is_brief)
        service_now(client->service);
    client->skip_size = goes_on ? (uint32_t)self->body_left : 0;
    client->state = NULL;
    client->references++;
    pro__http_exchange_detach(&self->common);
    if (client->closed)
        ; /* by a hook */
    else if (client->tunnel)
        pro__http_connection_hand_over(client);
    else if (goes_on)
        read_request(client);
    else if (may_send_more)
        pro__http_connection_linger(client);
    else
        pro__http_connection_close(client, PRO_ECANCELED);
    pro__http_connection_release(client);
}

/* ---- Events ---- */

static http1_exchange *dispatched_exchange(const connection *client) {
    http1_exchange *self = client->state;
    return self && self->common.is_dispatched ? self : NULL;
}

static void on_input(connection *client) {
    http1_exchange *self = dispatched_exchange(client);
    if (!self) {
        read_request(client);
        return;
    }
    pro__http_continue_reading(&self->common);
    if (client->input_ended)
        pro__http_exchange_half_close(&self->common);
}

static void on_due(connection *client) {
    http1_exchange *self = dispatched_exchange(client);
    if (!self) {
        if (client->over_limit)
            read_request(client);
        else if (is_inside_request(client))
            refuse(client, 408);
        else
            pro__http_connection_close(client, PRO_ETIMEDOUT);
        return;
    }
    pro_time now = pro_now();
    if (self->read_due <= now) {
        self->read_due = PRO_FOREVER;
        if (self->common.body.reader)
            pro__http_fail_body(&self->common, PRO_ETIMEDOUT, 408);
    }
    if (self->watch_due <= now) {
        self->watch_due = PRO_FOREVER;
        pro__http_connection_watch_write(client, true);
    }
    http1_update_due(self);
}

static void on_stop(connection *client) {
    if (dispatched_exchange(client) || is_inside_request(client))
        return;
    client->has_head_deadline = false;
    pro_time due = after_now(STOP_GRACE);
    connection_set_due(client,
                       client->has_served || client->new_until < due ? due : client->new_until);
}

/* A client that is over the limit must first show which protocol it speaks. Without TLS, one that
 * says nothing is soon taken to speak this one. */
static void start(connection *client) {
    if (!client->over_limit || client->service->options->tls)
        return;
    client->awaits_protocol = may_speak_http2(client);
    if (client->awaits_protocol)
        connection_set_due(client, after_now(PROTOCOL_WAIT));
    else
        refuse(client, 503);
}

static void on_close(connection *client, int error) {
    http1_exchange *self = client->state;
    if (!self)
        return;
    const reply_state *reply = &self->common.reply;
    client->state = NULL;
    /* A plain close would look like the end of a body that has neither a length nor chunks. */
    if (reply->has_body && reply->size == PRO_HTTP_UNKNOWN_SIZE && !self->is_chunked)
        pro_socket_reset(client->socket);
    pro__http_exchange_break(&self->common, error);
    if (!self->is_writing)
        pro__http_exchange_detach_later(&self->common);
}

static void cut_off(pro_http_exchange *exchange, int error) {
    pro__http_connection_close(exchange->connection, error);
}

const protocol *pro__http1_protocol(void) {
    static const protocol http1 = {.start = start,
                                   .on_input = on_input,
                                   .on_due = on_due,
                                   .on_stop = on_stop,
                                   .on_close = on_close,
                                   .commit = pro__http1_commit,
                                   .send = pro__http1_send,
                                   .take = pro__http1_take,
                                   .cut_off = cut_off};
    return &http1;
}
