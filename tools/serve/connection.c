#include "connection.h"

#include "site.h"

#include <stdlib.h>
#include <string.h>

#define LINGER_TIME (5 * PRO_SECOND)

/* Nothing is received while a reply is under way, so pipelined requests are answered in order and
 * a client that does not read cannot pile up work. */
typedef struct connection {
    pro_op op;
    server *server;
    pro_handle *socket;
    pro_buffer *input; /* received and not yet parsed, or NULL */
    exchange *current; /* NULL between requests */
    pro_time deadline; /* of the current request's head, or of lingering; else PRO_FOREVER */
} connection;

static void parse_input(connection *client);

static void end_exchange(connection *client) {
    if (!client->current)
        return;
    pro_handle_release(client->current->file);
    free(client->current->output);
    free(client->current);
    client->current = NULL;
    client->deadline = PRO_FOREVER;
}

static void hang_up(connection *client) {
    end_exchange(client);
    pro_buffer_release(client->input);
    pro_handle_release(client->socket);
    free(client);
}

static void receive(connection *client, pro_handler *next) {
    pro_submit(client->server->loop, &client->op,
               pro_deadline(pro_recv(client->socket), client->deadline), next, client);
}

static void on_lingered(pro_op *op, pro_result result, void *arg) {
    (void)op;
    pro_result_release(&result);
    if (result.error)
        hang_up(arg);
    else
        receive(arg, on_lingered);
}

/* Closing a socket with unread input resets it, which can destroy the reply before the client has
 * read it. So half-close, and discard input for a while. */
static void linger(connection *client) {
    pro_buffer_release(client->input);
    client->input = NULL;
    client->deadline = pro_now() + LINGER_TIME;
    pro_submit(client->server->loop, &client->op, pro_shutdown(client->socket), on_lingered,
               client);
}

static void on_received(pro_op *op, pro_result result, void *arg) {
    (void)op;
    connection *client = arg;
    if (!result.error) {
        client->input = result.buffer;
        parse_input(client);
    } else if (result.error == PRO_ETIMEDOUT && client->current && client->current->request.begun) {
        request_refuse(&client->current->request, 408);
        site_answer(client->current);
    } else {
        hang_up(client);
    }
}

static void on_replied(void *arg, bool sent) {
    connection *client = arg;
    const http_request *request = &client->current->request;
    bool keep_alive = request->keep_alive;
    bool more_may_come = client->input || !request->read_whole || request->refusal;
    end_exchange(client);
    if (!sent || (!keep_alive && !more_may_come))
        hang_up(client);
    else if (!keep_alive)
        linger(client);
    else if (client->input)
        parse_input(client);
    else
        receive(client, on_received);
}

static bool begin_exchange(connection *client) {
    exchange *current = malloc(sizeof *current);
    if (!current)
        return false;
    memset(current, 0, offsetof(exchange, request)); /* the long strings need no clearing */
    current->server = client->server;
    current->socket = client->socket;
    current->on_replied = on_replied;
    current->connection = client;
    request_init(&current->request);
    client->current = current;
    return true;
}

static void parse_input(connection *client) {
    if (!client->current && !begin_exchange(client)) {
        hang_up(client);
        return;
    }
    pro_buffer *input = client->input;
    size_t used = request_feed(&client->current->request, input->data, input->size);
    input->data += used;
    input->size -= used;
    if (input->size == 0) {
        pro_buffer_release(input);
        client->input = NULL;
    }
    if (client->current->request.complete) {
        site_answer(client->current);
        return;
    }
    if (client->deadline == PRO_FOREVER)
        client->deadline = pro_now() + client->server->timeout;
    receive(client, on_received);
}

void connection_start(server *shared, pro_handle *socket) {
    connection *client = malloc(sizeof *client);
    if (!client) {
        pro_handle_release(socket);
        return;
    }
    *client = (connection){.server = shared, .socket = socket, .deadline = PRO_FOREVER};
    if (pro_handle_set_idle_timeout(socket, shared->timeout))
        hang_up(client);
    else
        receive(client, on_received);
}
