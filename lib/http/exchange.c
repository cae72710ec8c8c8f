/* The life of an exchange: its references, cancellation and end. */
#include "exchange.h"

static void on_woken(pro_task *task);

pro_http_exchange *pro__http_exchange_create(connection *client, size_t size) {
    pro_loop *loop = client->service->loop;
    pro_http_exchange *self = pro_loop_allocate(loop, size);
    if (!self)
        return NULL;
    memset(self, 0, offsetof(pro_http_exchange, head));
    self->connection = client;
    self->loop = loop;
    self->size = size;
    self->references = 1;
    self->wake.run = on_woken;
    self->path = "";
    self->arena = (pro_iovec){self->inline_arena, sizeof self->inline_arena};
    self->reply.output = BYTES_IN(self->inline_output);
    self->reply.output.size = STATUS_LINE_ROOM;
    head_init(&self->head);
    list_append(&client->exchanges, &self->link);
    client->exchange_count++;
    client->references++;
    return self;
}

void pro__http_exchange_release(pro_http_exchange *self) {
    if (self->references > 1) {
        self->references--;
        return;
    }
    connection *client = self->connection;
    const pro_http_options *options = client->service->options;
    list_remove(&client->exchanges, &self->link); /* so that no hook can wake it */
    client->exchange_count--;
    if (options->on_end && self->is_dispatched)
        options->on_end(self, options->arg);
    if (self->attachments || self->blocks)
        pro__http_free_attachments(self);
    head_free(self->loop, &self->head);
    bytes_free(self->loop, &self->body.collected);
    bytes_free(self->loop, &self->reply.output);
    pro_loop_free(self->loop, self, self->size);
    pro__http_connection_release(client);
}

void pro__http_exchange_end(pro_http_exchange *self) {
    self->ended = true;
    self->owner++;
    pro__http_exchange_release(self);
}

/* ---- Hooks run from the loop, since their causes can arise inside a submit or cancel ---- */

static void call_once(pro_http_exchange *self, hook *due) {
    pro_http_handler *function = due->function;
    due->function = NULL;
    if (function && !self->ended)
        function(self, due->arg);
}

static void on_woken(pro_task *task) {
    pro_http_exchange *self = CONTAINER_OF(task, pro_http_exchange, wake);
    self->is_waking = false;
    if (self->wants_detach && !self->detached)
        pro__http_exchange_detach(self);
    /* A handler that only moves bytes goes on, because its writes show whether the client left. */
    if (self->client_half_closed && !self->transfers && !self->ended)
        pro__http_exchange_cancel(self, PRO_ECANCELED);
    if (self->cancelled)
        call_once(self, &self->on_cancel);
    if (self->connection->service->stopping)
        call_once(self, &self->on_stop);
    pro__http_exchange_release(self);
}

void pro__http_exchange_wake(pro_http_exchange *self) {
    if (self->is_waking || pro_loop_state_of(self->loop) == PRO_LOOP_CLOSED)
        return;
    self->is_waking = true;
    self->references++;
    pro_defer(self->loop, &self->wake);
}

void pro_http_on_cancel(pro_http_exchange *exchange, pro_http_handler *function, void *arg) {
    exchange->on_cancel = (hook){function, arg};
    if (exchange->cancelled && !exchange->ended)
        pro__http_exchange_wake(exchange);
}

void pro_http_on_stop(pro_http_exchange *exchange, pro_http_handler *function, void *arg) {
    exchange->on_stop = (hook){function, arg};
    if (exchange->connection->service->stopping && !exchange->ended)
        pro__http_exchange_wake(exchange);
}

/* ---- Cancelling ---- */

int pro_http_cancelled(const pro_http_exchange *exchange) {
    return exchange->cancelled;
}

void pro__http_exchange_cancel(pro_http_exchange *self, int error) {
    if (self->cancelled)
        return;
    self->cancelled = error;
    pro__http_cancel_works(self, error, true);
    if (self->on_cancel.function)
        pro__http_exchange_wake(self);
}

void pro__http_exchange_break(pro_http_exchange *self, int error) {
    if (self->reply.broken)
        return;
    self->reply.broken = error;
    pro__http_fail_body(self, error, 0);
    pro__http_exchange_cancel(self, error);
}

void pro__http_exchange_half_close(pro_http_exchange *self) {
    if (self->client_half_closed || self->ended)
        return;
    self->client_half_closed = true;
    pro__http_exchange_wake(self);
}

/* ---- Leaving the protocol ---- */

void pro__http_exchange_detach(pro_http_exchange *self) {
    reply_state *reply = &self->reply;
    self->detached = true;
    if (!self->ended) /* its reply has no body, so the head was all of it */
        pro__http_exchange_break(self, PRO_ECANCELED);
    while (first_part(self))
        pro__http_finish_part(self, reply->broken);
    if (self->body.reader)
        pro__http_fail_body(self, PRO_ECLOSED, 0);
    if (self->works.first)
        pro__http_cancel_works(self, PRO_ECANCELED, false);
    if (reply->whole.file)
        pro_handle_release(reply->whole.file);
    if (reply->release)
        reply->release(reply->owner);
    pro__http_exchange_release(self);
}

void pro__http_exchange_detach_later(pro_http_exchange *self) {
    self->wants_detach = true;
    pro__http_exchange_wake(self);
}

/* ---- Reads and writes ---- */

int pro__http_transfer_prepare(pro_op *op, pro_http_exchange **self) {
    pro_http_exchange *exchange = pro_op_request(op)->args[ARG_EXCHANGE].pointer;
    if (!exchange || exchange->loop != pro_op_loop(op))
        return PRO_EINVAL;
    exchange->references++;
    exchange->transfers++;
    *self = exchange;
    return 0;
}

void pro__http_transfer_dispose(pro_http_exchange *self) {
    if (!self)
        return;
    self->transfers--;
    if (self->references == 1 || self->client_half_closed)
        pro__http_exchange_wake(self);
    self->references--;
}
