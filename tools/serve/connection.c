#include "connection.h"

#include "https.h"
#include "log.h"
#include "reply.h"

#include <stdlib.h>

#define LINGER_TIME (5 * PRO_SECOND)
#define REJECTION_TIMEOUT PRO_SECOND
/* When the server stops, an idle connection waits this long for a request that was already sent. */
#define STOP_GRACE (100 * PRO_MILLISECOND)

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
    pro_buffer *input;  /* received and not yet parsed, or NULL */
    exchange *exchange; /* NULL between requests */
    phase phase;
    uint32_t body_left;       /* of the last request, to be skipped */
    bool has_header_deadline; /* `receiving` has a deadline for the current request */
    bool paused;
    bool over_limit; /* it is over the limit on connections */
    char *peer;      /* for the log */
    struct connection *next;
    struct connection **previous_next; /* the pointer that links to this connection */
} connection;

static void on_received(pro_op *op, pro_result result, void *arg);
static void on_replied(void *arg, bool sent);

/* ---- Ending ---- */

static void end_exchange(connection *client) {
    exchange_destroy(client->exchange);
    client->exchange = NULL;
}

static void drop_input(connection *client) {
    pro_buffer_release(client->input);
    client->input = NULL;
}

static void destroy(connection *client) {
    *client->previous_next = client->next;
    if (client->next)
        client->next->previous_next = client->previous_next;
    pro_handle_release(client->socket);
    free(client->peer);
    free(client);
}

static void uncount_connection(server *owner, bool over_limit) {
    if (over_limit)
        owner->rejections_left++;
    else
        owner->shared->connections--;
}

static void close_connection(connection *client) {
    end_exchange(client);
    drop_input(client);
    uncount_connection(client->server, client->over_limit);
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
        close_connection(client);
        return;
    }
    end_exchange(client);
    drop_input(client);
    client->phase = LINGERING;
    pro_time deadline = pro_now() + (client->over_limit ? REJECTION_TIMEOUT : LINGER_TIME);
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
    const http_request *request = &client->exchange->request;
    if (client->input || !request->length_is_known || request->body_size)
        exchange_step(client->exchange, pro_shutdown(client->socket), on_half_closed);
    else
        close_connection(client);
}

/* ---- Requests ---- */

static bool begin_exchange(connection *client) {
    client->exchange = exchange_create(client->server, client->socket);
    if (!client->exchange) {
        close_connection(client);
        return false;
    }
    client->exchange->on_replied = on_replied;
    client->exchange->connection = client;
    return true;
}

static void consume(connection *client, size_t size) {
    client->input->data += size;
    client->input->size -= size;
    if (client->input->size == 0)
        drop_input(client);
}

/* Pauses the receive while `input` has unparsed bytes, and resumes it afterwards. */
static void update_pause(connection *client) {
    if (client->paused == (client->input != NULL))
        return;
    client->paused = !client->paused;
    if (client->paused)
        pro_pause(&client->receiving);
    else
        pro_resume(&client->receiving);
}

static void set_header_deadline(connection *client, bool enabled) {
    if (client->has_header_deadline == enabled)
        return;
    client->has_header_deadline = enabled;
    pro_time limit = client->server->shared->options.header_timeout;
    pro_set_deadline(&client->receiving, enabled ? pro_now() + limit : PRO_FOREVER);
}

static void start_reply(connection *client) {
    client->phase = REPLYING;
    set_header_deadline(client, false);
    update_pause(client);
    reply_begin(client->exchange);
}

static void reject(connection *client, int status) {
    request_reject(&client->exchange->request, status);
    start_reply(client);
}

/* Parses the buffered input, and starts a reply or waits for more. */
static void process_input(connection *client) {
    client->phase = RECEIVING;
    if (client->input && client->body_left) {
        size_t size = client->input->size;
        size = size < client->body_left ? size : client->body_left;
        client->body_left -= (uint32_t)size;
        consume(client, size);
        set_header_deadline(client, false);
    }
    if (client->input) {
        if (!client->exchange && !begin_exchange(client))
            return;
        http_request *request = &client->exchange->request;
        consume(client, request_feed(request, client->input->data, client->input->size));
        if (request->complete) {
            start_reply(client);
            return;
        }
    }
    if (!pro_in_flight(&client->receiving)) {
        close_connection(client);
        return;
    }
    if (client->exchange || client->body_left)
        set_header_deadline(client, true);
    update_pause(client);
}

static void on_replied(void *arg, bool sent) {
    connection *client = arg;
    const http_request *request = &client->exchange->request;
    if (client->server->shared->log)
        log_exchange(client->server->shared->log, client->peer, client->exchange);
    if (!sent) {
        close_connection(client);
    } else if (!request->keep_alive || client->server->stopping) {
        close_after_reply(client);
    } else {
        client->body_left = request->body_size;
        end_exchange(client);
        process_input(client);
    }
}

static bool is_inside_request(const connection *client) {
    return client->exchange && request_has_begun(&client->exchange->request);
}

/* A reply in progress continues, because the client may only have half-closed. */
static void on_input_ended(connection *client, int error) {
    if (client->phase == CLOSING)
        destroy(client);
    else if (client->phase == RECEIVING && error == PRO_ETIMEDOUT && is_inside_request(client))
        reject(client, 408);
    else if (client->phase != REPLYING)
        close_connection(client);
}

static void on_received(pro_op *op, pro_result result, void *arg) {
    (void)op;
    connection *client = arg;
    if (!result.more) {
        on_input_ended(client, result.error);
    } else if (client->phase == RECEIVING) {
        client->input = result.buffer;
        process_input(client);
    } else if (client->phase == REPLYING) {
        client->input = result.buffer;
        update_pause(client);
    } else {
        pro_result_release(&result);
    }
}

/* ---- Starting and stopping ---- */

static void set_stop_deadline(connection *client) {
    if (client->phase != RECEIVING || is_inside_request(client))
        return;
    client->has_header_deadline = false;
    pro_set_deadline(&client->receiving, pro_now() + STOP_GRACE);
}

void connection_stop_all(server *owner) {
    owner->stopping = true;
    for (connection *client = owner->connections; client; client = client->next)
        set_stop_deadline(client);
}

/* Counts a new connection. One that is over the limit gets a 503. Returns false if too many of
 * those are in progress as well. */
static bool count_connection(server *owner, bool *over_limit) {
    shared_state *shared = owner->shared;
    *over_limit = shared->connections++ >= shared->options.connection_limit;
    if (!*over_limit)
        return true;
    shared->connections--;
    if (!owner->rejections_left)
        return false;
    owner->rejections_left--;
    return true;
}

void connection_start(server *owner, pro_handle *socket) {
    const shared_state *shared = owner->shared;
    connection *client = malloc(sizeof *client);
    bool over_limit;
    if (!client || !count_connection(owner, &over_limit)) {
        free(client);
        pro_handle_release(socket);
        return;
    }
    *client = (connection){.server = owner,
                           .socket = socket,
                           .over_limit = over_limit,
                           .peer = shared->log ? log_name_peer(socket) : NULL,
                           .next = owner->connections,
                           .previous_next = &owner->connections};
    if (client->next)
        client->next->previous_next = &client->next;
    owner->connections = client;

    if (pro_handle_set_idle_timeout(socket,
                                    over_limit ? REJECTION_TIMEOUT : shared->options.timeout) ||
        (shared->tls && https_wrap(shared->tls, &client->socket))) {
        close_connection(client);
    } else if (over_limit) {
        if (begin_exchange(client))
            reject(client, 503);
    } else {
        receive(client, PRO_FOREVER);
        set_header_deadline(client, true); /* the deadline also covers the TLS handshake */
        if (owner->stopping)
            set_stop_deadline(client);
    }
}
