/* The requests that read a request's body. */
#include "exchange.h"

enum {
    ARG_DATA = ARG_EXCHANGE + 1, /* NULL for pro_http_read_body */
    ARG_SIZE,
    ARG_IS_WHOLE,
    COLLECT_STEP = 512 /* the least room that pro_http_read_body offers to the protocol */
};

static pro_result fail(pro_http_exchange *self, int error, int status) {
    self->body.error = error;
    self->body.status = status;
    return pro_result_of_error(error);
}

static pro_result take(pro_http_exchange *self, char *data, size_t size) {
    body_state *body = &self->body;
    if (body->error)
        return pro_result_of_error(body->error);
    if (self->detached || self->wants_detach)
        return pro_result_of_error(PRO_ECLOSED);
    pro_result result = self->connection->protocol->take(self, data, size);
    body->taken += result.bytes;
    if (body->taken > self->connection->service->options->body_limit)
        return fail(self, PRO_ETOOLONG, 413);
    switch (result.error) {
    case PRO_EOF:
        return fail(self, PRO_EOF, 0);
    case PRO_EINVAL:
        return fail(self, PRO_EINVAL, 400);
    case PRO_ETOOLONG:
        return fail(self, PRO_ETOOLONG, 413);
    case PRO_ENOTSUP:
        return fail(self, PRO_ENOTSUP, 501);
    default:
        return result;
    }
}

/* What a cancelled pro_http_read_body had collected comes first. */
static pro_result read_some(pro_http_exchange *self, char *data, size_t size) {
    body_state *body = &self->body;
    if (size && body->given == body->collected.size)
        return take(self, data, size);
    size = smaller(size, body->collected.size - body->given);
    if (size)
        memcpy(data, body->collected.data + body->given, size);
    body->given += size;
    return (pro_result){.bytes = size};
}

static pro_result give_collected(body_state *body) {
    bytes *collected = &body->collected;
    collected->data[collected->size] = '\0';
    pro_result result = pro_result_of_pointer(collected->data + body->given, NULL);
    result.bytes = collected->size - body->given;
    body->given = collected->size;
    return result;
}

/* Memory grows with what has arrived, and not with what the client has announced. */
static pro_result read_whole(pro_http_exchange *self, size_t limit) {
    body_state *body = &self->body;
    bytes *collected = &body->collected;
    if (body->error == PRO_EOF && body->given == collected->size) /* the earlier one must stay */
        return pro_result_of_pointer(self->head.text.data, NULL);
    for (;;) {
        size_t size = collected->size - body->given;
        uint64_t to_come = body->size == PRO_HTTP_UNKNOWN_SIZE ? 0 : body->size - body->taken;
        if (size > limit || to_come > limit - size)
            return fail(self, PRO_ETOOLONG, 413);
        if (!bytes_reserve(self->loop, collected, COLLECT_STEP))
            return pro_result_of_error(PRO_ENOMEM);
        pro_result result =
            take(self, collected->data + collected->size, collected->capacity - collected->size);
        if (result.error)
            return result.error == PRO_EOF ? give_collected(body) : result;
        collected->size += (size_t)result.bytes;
    }
}

void pro__http_continue_reading(pro_http_exchange *self) {
    pro_op *op = self->body.reader;
    if (!op)
        return;
    const pro_arg *args = pro_op_request(op)->args;
    size_t size = (size_t)args[ARG_SIZE].size;
    pro_result result = args[ARG_IS_WHOLE].number ? read_whole(self, size)
                                                  : read_some(self, args[ARG_DATA].pointer, size);
    if (result.error == PRO_EAGAIN)
        return;
    self->body.reader = NULL;
    pro_op_finish(op, result);
}

void pro__http_fail_body(pro_http_exchange *self, int error, int status) {
    if (!self->body.error)
        fail(self, error, status);
    pro__http_continue_reading(self);
}

static pro_http_exchange **exchange_of(const pro_op *op) {
    return pro_op_state(op);
}

static int prepare(pro_op *op) {
    const pro_arg *args = pro_op_request(op)->args;
    if (!args[ARG_IS_WHOLE].number && args[ARG_SIZE].size && !args[ARG_DATA].pointer)
        return PRO_EINVAL;
    return pro__http_transfer_prepare(op, exchange_of(op));
}

static void start(pro_op *op) {
    pro_http_exchange *self = *exchange_of(op);
    if (self->body.reader) {
        pro_op_finish(op, pro_result_of_error(PRO_EBUSY));
        return;
    }
    self->body.reader = op;
    pro__http_continue_reading(self);
}

static void cancel(pro_op *op) {
    (*exchange_of(op))->body.reader = NULL;
    pro_op_finish(op, pro_result_of_error(PRO_ECANCELED));
}

static void dispose(pro_op *op) {
    pro__http_transfer_dispose(*exchange_of(op));
}

pro_request pro_http_read(pro_http_exchange *exchange, void *data, size_t size) {
    static const pro_class kind = {.name = "http_read",
                                   .state_size = sizeof(pro_http_exchange *),
                                   .prepare = prepare,
                                   .start = start,
                                   .cancel = cancel,
                                   .dispose = dispose};
    pro_request request = {.kind = &kind};
    request.args[ARG_EXCHANGE].pointer = exchange;
    request.args[ARG_DATA].pointer = data;
    request.args[ARG_SIZE].size = size;
    return request;
}

pro_request pro_http_read_body(pro_http_exchange *exchange, size_t limit) {
    pro_request request = pro_http_read(exchange, NULL, limit);
    request.args[ARG_IS_WHOLE].number = true;
    return request;
}
