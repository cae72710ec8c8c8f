/* One request and its reply. An idle connection has no exchange.
 *
 * connection.c fills in the request, site.c finds what it names, and reply.c sends that.
 */
#ifndef SERVE_EXCHANGE_H
#define SERVE_EXCHANGE_H

#include "request.h"

#define INDEX_NAME "index.html"

typedef struct exchange {
    pro_op op;
    server *server;
    pro_handle *socket; /* the connection's */
    /* Called once, from a handler. Unless the reply was `sent` whole, the connection must end. */
    void (*on_replied)(void *connection, bool sent);
    void *connection;
    pro_handle *file; /* what the request names, or NULL */
    pro_file_info info;
    char *output; /* the reply's head, and its body if that is small */
    size_t output_size;
    http_request request;
    char path[TARGET_LIMIT + sizeof INDEX_NAME]; /* relative to the root */
} exchange;

/* Submits the exchange's next step. */
static inline void exchange_step(exchange *current, pro_request request, pro_handler *next) {
    pro_submit(current->server->loop, &current->op, request, next, current);
}

#endif
