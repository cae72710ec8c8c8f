/* A request's body, from the connection's input. */
#include "http1.h"

enum {
    SKIP_LIMIT = 1024 * 1024 /* for more than this, a new connection costs the client less */
};

bool pro__http1_can_skip_body(const http1_exchange *self) {
    /* A client that still waits to be asked may send its body, or its next request instead. */
    return !self->body_left || (self->body_left <= SKIP_LIMIT && !self->common.body.status &&
                                !self->parser.framing.has_expectation);
}

static size_t take_plain(http1_exchange *self, char *data, size_t size) {
    connection *client = self->common.connection;
    size = smaller(smaller(size, client->input->size), self->body_left);
    memcpy(data, client->input->data, size);
    self->body_left -= size;
    connection_consume(client, size);
    return size;
}

static size_t take_chunks(http1_exchange *self, char *data, size_t size) {
    connection *client = self->common.connection;
    pro_http_text input = {client->input->data, client->input->size};
    size = pro__http_chunks_decode(self->chunks, &input, data, size);
    if (self->chunks->part == CHUNK_ENDED)
        self->body_left = 0;
    connection_consume(client, client->input->size - input.size);
    return size;
}

static pro_result wait_for_body(http1_exchange *self) {
    pro_http_exchange *exchange = &self->common;
    head_framing *framing = &self->parser.framing;
    if (framing->expects_continue && !exchange->reply.committed) {
        framing->expects_continue = framing->has_expectation = false;
        self->wants_continue = true;
        pro__http1_send(exchange);
    }
    self->read_due = after_now(exchange->connection->service->options->idle_timeout);
    http1_update_due(self);
    return pro_result_of_error(PRO_EAGAIN);
}

pro_result pro__http1_take(pro_http_exchange *exchange, char *data, size_t size) {
    http1_exchange *self = http1_of(exchange);
    const connection *client = exchange->connection;
    bool is_chunked = exchange->body.size == PRO_HTTP_UNKNOWN_SIZE;
    if (self->parser.framing.has_other_coding)
        return pro_result_of_error(PRO_ENOTSUP);
    while (self->body_left) {
        if (is_chunked && self->chunks->part > CHUNK_ENDED)
            return pro_result_of_error(self->chunks->part == CHUNK_TOO_LONG ? PRO_ETOOLONG
                                                                            : PRO_EINVAL);
        if (!client->input)
            return client->input_ended ? pro_result_of_error(PRO_EINVAL) : wait_for_body(self);
        self->parser.framing.expects_continue = self->parser.framing.has_expectation = false;
        size_t taken = (is_chunked ? take_chunks : take_plain)(self, data, size);
        if (taken)
            return (pro_result){.bytes = taken};
    }
    return pro_result_of_error(PRO_EOF);
}
