#include "connection.h"

#include "log.h"
#include "reply.h"
#include "secure.h"

#include <stdlib.h>

#define LINGER_TIME (5 * PRO_SECOND)
#define REFUSAL_TIME PRO_SECOND
/* When the server stops, a request that is already on its way has this long to arrive. */
#define LAST_CALL (100 * PRO_MILLISECOND)

typedef enum phase {
    RECEIVING,
    REPLYING, /* input waits, so pipelined requests are answered in order and cannot pile up */
    LINGERING,
    CLOSING /* it is freed once `receiving` has ended */
} phase;

typedef struct connection {
    pro_op receiving; /* one repeating receive serves all its requests */
    server *server;
    pro_handle *socket;
    pro_buffer *input; /* received and not yet parsed, or NULL */
    exchange *current; /* NULL between requests */
    phase phase;
    uint32_t body_left; /* of the last request, to be skipped */
    bool head_is_timed; /* `receiving` has a deadline for the current request */
    bool paused;
    bool refused; /* it is over the limit on connections */
    char *peer;   /* for the log */
    struct connection *next;
    struct connection **link; /* what points at it */
} connection;

static void on_received(pro_op *op, pro_result result, void *arg);
static void on_replied(void *arg, bool sent);

/* ---- Ending ---- */

static void end_exchange(connection *client) {
    exchange_destroy(client->current);
    client->current = NULL;
}

static void drop_input(connection *client) {
    pro_buffer_release(client->input);
    client->input = NULL;
}

static void destroy(connection *client) {
    *client->link = client->next;
    if (client->next)
        client->next->link = client->link;
    pro_handle_release(client->socket);
    free(client->peer);
    free(client);
}

static void give_up_place(server *owner, bool refused) {
    if (refused)
        owner->refusals_left++;
    else
        owner->service->connections--;
}

static void hang_up(connection *client) {
    end_exchange(client);
    drop_input(client);
    give_up_place(client->server, client->refused);
    client->phase = CLOSING;
    if (pro_in_flight(&client->receiving))
        pro_handle_close(client->socket);
    else
        destroy(client);
}

static void receive(connection *client, pro_time deadline) {
    pro_submit(client->server->loop, &client->receiving,
               pro_deadline(pro_recv_each(client->socket), deadline), on_received, client);
}

static void on_half_closed(pro_op *op, pro_result result, void *arg) {
    (void)op;
    connection *client = ((exchange *)arg)->connection;
    if (result.error) {
        hang_up(client);
        return;
    }
    end_exchange(client);
    drop_input(client);
    client->phase = LINGERING;
    pro_time deadline = pro_now() + (client->refused ? REFUSAL_TIME : LINGER_TIME);
    if (pro_in_flight(&client->receiving)) {
        pro_set_deadline(&client->receiving, deadline);
        pro_resume(&client->receiving);
    } else {
        receive(client, deadline);
    }
}

/* Closing a socket with unread input resets it, which can destroy the reply before the client has
 * read it. So if more may come, half-close and discard input for a while. */
static void close_after_reply(connection *client) {
    const http_request *request = &client->current->request;
    if (client->input || !request->understood || request->body_size)
        exchange_step(client->current, pro_shutdown(client->socket), on_half_closed);
    else
        hang_up(client);
}

/* ---- Requests ---- */

static bool begin_exchange(connection *client) {
    client->current = exchange_create(client->server, client->socket);
    if (!client->current) {
        hang_up(client);
        return false;
    }
    client->current->on_replied = on_replied;
    client->current->connection = client;
    return true;
}

static void consume(connection *client, size_t size) {
    client->input->data += size;
    client->input->size -= size;
    if (client->input->size == 0)
        drop_input(client);
}

/* Results are held back exactly while there is a buffer to finish first. */
static void regulate_input(connection *client) {
    if (client->paused == (client->input != NULL))
        return;
    client->paused = !client->paused;
    if (client->paused)
        pro_pause(&client->receiving);
    else
        pro_resume(&client->receiving);
}

static void time_head(connection *client, bool timed) {
    if (client->head_is_timed == timed)
        return;
    client->head_is_timed = timed;
    pro_time limit = client->server->service->options.header_timeout;
    pro_set_deadline(&client->receiving, timed ? pro_now() + limit : PRO_FOREVER);
}

static void answer(connection *client) {
    client->phase = REPLYING;
    time_head(client, false);
    regulate_input(client);
    reply_begin(client->current);
}

static void refuse(connection *client, int status) {
    request_refuse(&client->current->request, status);
    answer(client);
}

/* Goes on with whatever input there is. */
static void advance(connection *client) {
    client->phase = RECEIVING;
    if (client->input && client->body_left) {
        size_t size = client->input->size;
        size = size < client->body_left ? size : client->body_left;
        client->body_left -= (uint32_t)size;
        consume(client, size);
        time_head(client, false);
    }
    if (client->input) {
        if (!client->current && !begin_exchange(client))
            return;
        http_request *request = &client->current->request;
        consume(client, request_feed(request, client->input->data, client->input->size));
        if (request->complete) {
            answer(client);
            return;
        }
    }
    if (!pro_in_flight(&client->receiving)) {
        hang_up(client);
        return;
    }
    if (client->current || client->body_left)
        time_head(client, true);
    regulate_input(client);
}

static void on_replied(void *arg, bool sent) {
    connection *client = arg;
    const http_request *request = &client->current->request;
    if (client->server->service->log)
        log_exchange(client->server->service->log, client->peer, client->current);
    if (!sent) {
        hang_up(client);
    } else if (!request->keep_alive || client->server->stopping) {
        close_after_reply(client);
    } else {
        client->body_left = request->body_size;
        end_exchange(client);
        advance(client);
    }
}

static bool is_inside_request(const connection *client) {
    return client->current && request_has_begun(&client->current->request);
}

/* A reply goes on, since the client may only have half-closed. */
static void on_input_ended(connection *client, int error) {
    if (client->phase == CLOSING)
        destroy(client);
    else if (client->phase == RECEIVING && error == PRO_ETIMEDOUT && is_inside_request(client))
        refuse(client, 408);
    else if (client->phase != REPLYING)
        hang_up(client);
}

static void on_received(pro_op *op, pro_result result, void *arg) {
    (void)op;
    connection *client = arg;
    if (!result.more) {
        on_input_ended(client, result.error);
    } else if (client->phase == RECEIVING) {
        client->input = result.buffer;
        advance(client);
    } else if (client->phase == REPLYING) {
        client->input = result.buffer;
        regulate_input(client);
    } else {
        pro_result_release(&result);
    }
}

/* ---- Starting and stopping ---- */

static void give_last_call(connection *client) {
    if (client->phase != RECEIVING || is_inside_request(client))
        return;
    client->head_is_timed = false;
    pro_set_deadline(&client->receiving, pro_now() + LAST_CALL);
}

void connection_stop_all(server *owner) {
    owner->stopping = true;
    for (connection *client = owner->connections; client; client = client->next)
        give_last_call(client);
}

/* Finds the client a place among the served or else among the refused. */
static bool take_place(server *owner, bool *refused) {
    service *shared = owner->service;
    *refused = shared->connections++ >= shared->options.connection_limit;
    if (!*refused)
        return true;
    shared->connections--;
    if (!owner->refusals_left)
        return false;
    owner->refusals_left--;
    return true;
}

void connection_start(server *owner, pro_handle *socket) {
    const service *shared = owner->service;
    connection *client = malloc(sizeof *client);
    bool refused;
    if (!client || !take_place(owner, &refused)) {
        free(client);
        pro_handle_release(socket);
        return;
    }
    *client = (connection){.server = owner,
                           .socket = socket,
                           .refused = refused,
                           .peer = shared->log ? log_name_peer(socket) : NULL,
                           .next = owner->connections,
                           .link = &owner->connections};
    if (client->next)
        client->next->link = &client->next;
    owner->connections = client;

    if (pro_handle_set_idle_timeout(socket, refused ? REFUSAL_TIME : shared->options.timeout) ||
        (shared->tls && secure_wrap(shared->tls, &client->socket))) {
        hang_up(client);
    } else if (refused) {
        if (begin_exchange(client))
            refuse(client, 503);
    } else {
        receive(client, PRO_FOREVER);
        time_head(client, true); /* which covers a TLS handshake */
        if (owner->stopping)
            give_last_call(client);
    }
}
