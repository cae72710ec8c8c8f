/* The requests that write part of a reply's body. */
#include "exchange.h"

enum {
    ARG_DATA = ARG_EXCHANGE + 1,
    ARG_FILE,
    ARG_OFFSET,
    ARG_SIZE
};

typedef struct writing {
    pro_http_exchange *exchange;
    reply_part part;
} writing;

void pro__http_finish_part(pro_http_exchange *self, int error) {
    reply_part *part = first_part(self);
    list_remove(&self->reply.parts, &part->link);
    if (part->op)
        pro_op_finish(part->op, (pro_result){.error = error, .bytes = part->sent});
}

static int prepare(pro_op *op) {
    const pro_arg *args = pro_op_request(op)->args;
    writing *self = pro_op_state(op);
    pro_handle *file = args[ARG_FILE].pointer;
    if (args[ARG_SIZE].size && !args[ARG_DATA].constant && !file)
        return PRO_EINVAL;
    self->part = (reply_part){.op = op,
                              .data = args[ARG_DATA].constant,
                              .file = file ? pro_handle_retain(file) : NULL,
                              .offset = args[ARG_OFFSET].size,
                              .size = args[ARG_SIZE].size};
    return pro__http_transfer_prepare(op, &self->exchange);
}

/* Commits the head if this is the first write. */
static int admit(pro_http_exchange *exchange, uint64_t size) {
    reply_state *reply = &exchange->reply;
    if (reply->broken || exchange->ended)
        return reply->broken ? reply->broken : PRO_ECLOSED;
    if (reply->complete)
        return PRO_ECANCELED;
    if (!reply->status)
        pro_http_begin(exchange, 200, NULL, PRO_HTTP_UNKNOWN_SIZE);
    if (reply->fault && !reply->committed)
        return reply->fault;
    if (size > reply->size - reply->written)
        return PRO_ETOOLONG;
    return reply->committed || pro__http_commit(exchange, 0) ? 0 : PRO_ENOMEM;
}

static void start(pro_op *op) {
    writing *self = pro_op_state(op);
    pro_http_exchange *exchange = self->exchange;
    reply_state *reply = &exchange->reply;
    int error = admit(exchange, self->part.size);
    if (error) {
        pro_op_finish(op, pro_result_of_error(error));
        return;
    }
    reply->written += self->part.size;
    if (!reply->has_body) {
        self->part.sent = self->part.size;
        self->part.size = 0;
        reply->complete = true;
    }
    list_append(&reply->parts, &self->part.link);
    exchange->connection->protocol->send(exchange);
}

/* The write completes when the protocol lets go of its memory. */
static void cancel(pro_op *op) {
    pro_http_exchange *exchange = ((writing *)pro_op_state(op))->exchange;
    if (!exchange->reply.broken && !exchange->wants_detach)
        exchange->connection->protocol->cut_off(exchange, pro_op_cancelled(op));
}

static void dispose(pro_op *op) {
    writing *self = pro_op_state(op);
    pro_handle_release(self->part.file);
    pro__http_transfer_dispose(self->exchange);
}

pro_request pro_http_write(pro_http_exchange *exchange, const void *data, size_t size) {
    static const pro_class kind = {.name = "http_write",
                                   .state_size = sizeof(writing),
                                   .prepare = prepare,
                                   .start = start,
                                   .cancel = cancel,
                                   .dispose = dispose};
    pro_request request = {.kind = &kind};
    request.args[ARG_EXCHANGE].pointer = exchange;
    request.args[ARG_DATA].constant = data;
    request.args[ARG_SIZE].size = size;
    return request;
}

pro_request pro_http_write_file(pro_http_exchange *exchange, pro_handle *file, uint64_t offset,
                                uint64_t size) {
    pro_request request = pro_http_write(exchange, NULL, 0);
    request.args[ARG_FILE].pointer = file;
    request.args[ARG_OFFSET].size = offset;
    request.args[ARG_SIZE].size = size;
    return request;
}
