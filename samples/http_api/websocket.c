/* A WebSocket echo. It receives the next message only once the last is sent, so a peer that reads
 * slowly sends slowly. With handlers, an idle connection needs no stack. */
#include "routes.h"

#include <proactor/http_websocket.h>

#include <stdlib.h>

typedef struct echo {
    pro_op op;
    pro_websocket *socket;
    pro_result received; /* the message that is being sent back */
} echo;

static pro_handler on_received;

static void submit(echo *self, pro_request request, pro_handler *handler) {
    pro_submit(pro_websocket_describe(self->socket).loop, &self->op, request, handler, self);
}

static void end(echo *self) {
    pro_websocket_release(self->socket);
    free(self);
}

static void on_sent(pro_op *op, pro_result result, void *arg) {
    (void)op;
    echo *self = arg;
    pro_result_release(&self->received);
    if (result.error)
        end(self);
    else
        submit(self, pro_websocket_recv(self->socket), on_received);
}

static void on_received(pro_op *op, pro_result result, void *arg) {
    (void)op;
    echo *self = arg;
    if (result.error) {
        end(self);
        return;
    }
    const pro_websocket_message *message = result.pointer;
    self->received = result;
    submit(self, pro_websocket_send(self->socket, message->type, message->data, message->size),
           on_sent);
}

static void on_open(pro_websocket *socket, void *arg) {
    (void)arg;
    echo *self = calloc(1, sizeof *self);
    if (!self) {
        pro_websocket_close(socket, 1013, "try again later");
        pro_websocket_release(socket);
        return;
    }
    self->socket = socket;
    submit(self, pro_websocket_recv(socket), on_received);
}

static void upgrade(pro_http_exchange *exchange, void *arg) {
    pro_websocket_options options = {.protocols = "echo", .message_limit = 4 << 20};
    pro_websocket_accept(exchange, &options, on_open, arg);
}

void add_websocket_route(pro_http_server *server) {
    pro_http_route(server, "GET /ws", upgrade, NULL);
}
