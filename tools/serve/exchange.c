#include "exchange.h"

exchange *exchange_create(server *owner, pro_handle *socket) {
    exchange *self = pro_loop_allocate(owner->loop, sizeof *self);
    if (!self)
        return NULL;
    memset(self, 0, offsetof(exchange, output));
    self->server = owner;
    self->socket = socket;
    self->output = TEXT_IN(self->inline_buffer);
    request_init(&self->request);
    return self;
}

void exchange_destroy(exchange *self) {
    if (!self)
        return;
    resource_release(self->resource);
    request_free(&self->request);
    text_free(&self->output);
    pro_loop_free(self->server->loop, self, sizeof *self);
}
