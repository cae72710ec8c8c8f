/* A reply that is a stream of events. */
#include "exchange.h"
#include "format.h"

#define HEARTBEAT_DEFAULT (15 * PRO_SECOND)
#define COMMENT ":\n\n"

enum {
    QUEUE_LIMIT_DEFAULT = 1 << 20,
    EVENT_OVERHEAD = 1024 /* about what the ops of a waiting event take */
};

typedef struct event_stream {
    size_t queue_limit;
    size_t queued;
    bool has_sent; /* since the last heartbeat was due */
} event_stream;

static const char stream_key;

static event_stream *stream_of(const pro_http_exchange *exchange) {
    return exchange ? pro_http_get(exchange, &stream_key) : NULL;
}

/* ---- Beginning and ending ---- */

static void on_heartbeat(pro_http_exchange *exchange, pro_result result, void *arg) {
    event_stream *self = arg;
    if (result.more && !self->has_sent && !first_part(exchange))
        pro_http_submit(exchange, pro_http_write(exchange, COMMENT, LITERAL_SIZE(COMMENT)), NULL,
                        NULL);
    self->has_sent = false;
}

/* Once the protocol has sent the rest, it detaches the exchange, and that cancels the handler. */
static void end_reply(pro_http_exchange *exchange, void *arg) {
    (void)arg;
    reply_state *reply = &exchange->reply;
    if (!reply->committed) {
        pro__http_exchange_cancel(exchange, PRO_ECANCELED);
    } else if (!reply->broken && !reply->complete) {
        reply->complete = true;
        exchange->connection->protocol->send(exchange);
    }
}

int pro_http_begin_events(pro_http_exchange *exchange, const pro_http_events_options *options) {
    pro_http_events_options given = options ? *options : (pro_http_events_options){0};
    if (!exchange || given.heartbeat < 0)
        return PRO_EINVAL;
    pro_http_add_header(exchange, "Cache-Control", "no-cache");
    int error = pro_http_begin(exchange, 200, "text/event-stream", PRO_HTTP_UNKNOWN_SIZE);
    if (error)
        return error;
    event_stream *self = pro_http_allocate(exchange, sizeof *self);
    if (!self)
        return PRO_ENOMEM;
    *self =
        (event_stream){.queue_limit = given.queue_limit ? given.queue_limit : QUEUE_LIMIT_DEFAULT};
    error = pro_http_set(exchange, &stream_key, self);
    if (!error && given.heartbeat != PRO_FOREVER) {
        pro_request ticks = pro_interval(given.heartbeat ? given.heartbeat : HEARTBEAT_DEFAULT);
        error = pro_http_submit(exchange, pro_background(ticks), on_heartbeat, self);
    }
    if (!error)
        error = pro_http_submit(exchange, pro_http_write(exchange, NULL, 0), NULL, NULL);
    if (!error)
        pro_http_on_stop(exchange, end_reply, NULL);
    return error;
}

/* ---- Sending: a write that owns its text ---- */

enum {
    ARG_EVENT = ARG_EXCHANGE + 1,
    ARG_PAYLOAD
};

typedef struct sending {
    pro_http_exchange *exchange;
    event_stream *stream;
    size_t cost; /* what it has added to `queued` */
    bytes text;  /* unless it has a payload */
    pro_op writing;
} sending;

static int prepare(pro_op *op) {
    const pro_arg *args = pro_op_request(op)->args;
    sending *self = pro_op_state(op);
    int error = pro__http_transfer_prepare(op, &self->exchange);
    if (error)
        return error;
    self->stream = stream_of(self->exchange);
    if (!self->stream)
        return PRO_EINVAL;
    return args[ARG_PAYLOAD].pointer
               ? 0
               : pro__http_format_event(pro_op_loop(op), args[ARG_EVENT].constant, &self->text);
}

static void on_written(pro_op *writing, pro_result result, void *op) {
    (void)writing;
    sending *self = pro_op_state(op);
    self->stream->queued -= self->cost;
    pro_op_finish(op, result);
}

static void start(pro_op *op) {
    sending *self = pro_op_state(op);
    const pro_payload *payload = pro_op_request(op)->args[ARG_PAYLOAD].pointer;
    pro_payload text = payload ? *payload : (pro_payload){self->text.data, self->text.size};
    self->cost = text.size + EVENT_OVERHEAD;
    self->stream->queued += self->cost;
    self->stream->has_sent = true;
    pro_submit(pro_op_loop(op), &self->writing,
               pro_background(pro_http_write(self->exchange, text.data, text.size)), on_written,
               op);
}

static void cancel(pro_op *op) {
    pro_cancel_with(&((sending *)pro_op_state(op))->writing, pro_op_cancelled(op));
}

static void discard(const pro_request *request) {
    pro_payload_release(request->args[ARG_PAYLOAD].pointer);
}

static void dispose(pro_op *op) {
    sending *self = pro_op_state(op);
    discard(pro_op_request(op));
    bytes_free(pro_op_loop(op), &self->text);
    pro__http_transfer_dispose(self->exchange);
}

pro_request pro_http_send_event(pro_http_exchange *exchange, const pro_http_event *event) {
    static const pro_class kind = {.name = "http_send_event",
                                   .state_size = sizeof(sending),
                                   .prepare = prepare,
                                   .start = start,
                                   .cancel = cancel,
                                   .dispose = dispose,
                                   .discard = discard};
    pro_request request = {.kind = &kind};
    request.args[ARG_EXCHANGE].pointer = exchange;
    request.args[ARG_EVENT].constant = event;
    return request;
}

pro_request pro_http_send_encoded_event(pro_http_exchange *exchange, pro_payload *payload) {
    pro_request request = pro_http_send_event(exchange, NULL);
    request.args[ARG_PAYLOAD].pointer = payload;
    return request;
}

/* An event that was accepted must not go missing from the middle of a stream. */
static void on_queued_event_sent(pro_http_exchange *exchange, pro_result result, void *arg) {
    (void)arg;
    if (result.error && !exchange->reply.broken && !exchange->detached && !exchange->wants_detach)
        exchange->connection->protocol->cut_off(exchange, result.error);
}

int pro_http_try_send_event(pro_http_exchange *exchange, pro_payload *payload) {
    const event_stream *self = stream_of(exchange);
    if (!self || !payload)
        return PRO_EINVAL;
    if (exchange->cancelled || exchange->reply.complete)
        return PRO_ECLOSED;
    if (self->queued && self->queued + payload->size + EVENT_OVERHEAD > self->queue_limit)
        return PRO_EFULL;
    return pro_http_submit(exchange,
                           pro_http_send_encoded_event(exchange, pro_payload_retain(payload)),
                           on_queued_event_sent, NULL);
}
