/* One request and its reply. An idle connection has no exchange.
 *
 * connection.c fills in the request, site.c finds what it names, and reply.c sends that.
 */
#ifndef SERVE_EXCHANGE_H
#define SERVE_EXCHANGE_H

#include "server.h"

typedef struct exchange {
    pro_op op;
    server *server;
    pro_handle *socket; /* the connection's */
    /* Called once, from a handler. If `sent` is false the reply is incomplete, and the connection
     * must close. */
    void (*on_replied)(void *connection, bool sent);
    void *connection;
    waiter for_resource;
    resource *resource; /* what the request names, or NULL */
    int status;
    byte_range part; /* the part of the resource to send */
    size_t head_size;
    uint64_t bytes_sent; /* the head included */
    text output;         /* the reply's head, and its body if that fits in `inline_buffer` */
    http_request request;
    char inline_buffer[1536];
} exchange;

/* NULL if memory ran out. */
exchange *exchange_create(server *owner, pro_handle *socket);

/* NULL is ignored. */
void exchange_destroy(exchange *self);

/* Submits the exchange's next step. */
static inline void exchange_step(exchange *self, pro_request request, pro_handler *next) {
    pro_submit(self->server->loop, &self->op, request, next, self);
}

#endif
