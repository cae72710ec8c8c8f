#include "connection.h"

#include "exchange.h"

#define LINGER_TIME (5 * PRO_SECOND)

/* ---- Input ---- */

void pro__http_connection_drop_input(connection *self) {
    pro_buffer_release(self->input);
    self->input = self->next_input;
    if (self->next_input) {
        self->next_input = NULL;
        pro_resume(&self->receiving);
    }
}

static void drop_all_input(connection *self) {
    while (self->input || self->next_input)
        pro__http_connection_drop_input(self);
}

static void on_input_ended(connection *self, int error) {
    self->input_ended = true;
    if (self->closed)
        return;
    /* A client that has only half-closed can still take its replies. */
    if ((error == PRO_EOF || error == PRO_ETRUNCATED) && !self->lingering)
        self->protocol->on_input(self);
    else
        pro__http_connection_close(self, error == PRO_ETIMEDOUT ? error : PRO_ECANCELED);
}

static void on_received(pro_op *op, pro_result result, void *arg) {
    connection *self = arg;
    if (!result.more) {
        on_input_ended(self, result.error);
        pro__http_connection_release(self);
    } else if (self->lingering) {
        pro_result_release(&result);
    } else if (self->input) {
        self->next_input = result.buffer;
        pro_pause(op);
    } else {
        self->input = result.buffer;
        self->protocol->on_input(self);
    }
}

/* ---- Time ---- */

/* The timer is the op that keeps the loop running for as long as the connection is open. */
static void start_timer(connection *self);

static void on_timer(pro_op *op, pro_result result, void *arg) {
    (void)op;
    connection *self = arg;
    if (!self->closed && result.error != PRO_ETIMEDOUT) {
        pro__http_connection_close(self, PRO_ECANCELED);
    } else if (!self->closed && self->due <= service_now(self->service)) {
        self->due = PRO_FOREVER;
        if (self->lingering || (self->over_limit && !self->awaits_protocol))
            pro__http_connection_close(self, PRO_ETIMEDOUT);
        else
            self->protocol->on_due(self);
    }
    if (!self->closed)
        start_timer(self);
    pro__http_connection_release(self);
}

static void start_timer(connection *self) {
    self->references++;
    self->timer_due = self->due;
    pro_submit(self->service->loop, &self->timer, pro_deadline(pro_never(), self->due), on_timer,
               self);
}

void pro__http_connection_watch_write(connection *self, bool enabled) {
    if (self->is_write_watched == enabled || self->closed)
        return;
    self->is_write_watched = enabled;
    pro_time timeout = enabled ? self->service->options->idle_timeout : 0;
    int error = pro_handle_set_idle_timeout(self->socket, timeout);
    if (error)
        pro__http_connection_close(self, error);
}

/* ---- Ending ---- */

void pro__http_connection_release(connection *self) {
    if (--self->references)
        return;
    service *owner = self->service;
    pro_loop *loop = owner->loop;
    pro_loop_retain(loop);
    if (self->tunnel) {
        pro__http_tunnel_open(self->tunnel, self);
    } else {
        pro_handle_release(self->socket);
        pro__http_service_leave(owner, &self->member, self->over_limit);
    }
    pro_buffer_release(self->input);
    pro_buffer_release(self->next_input);
    pro_loop_free(loop, self, sizeof *self);
    pro_loop_release(loop);
}

void pro__http_connection_close(connection *self, int error) {
    if (self->closed)
        return;
    self->closed = true;
    if (self->tunnel)
        pro__http_tunnel_fail(self->tunnel, error);
    self->protocol->on_close(self, error);
    drop_all_input(self);
    pro_cancel(&self->timer);
    pro_handle_close(self->socket);
}

void pro__http_connection_hand_over(connection *self) {
    self->closed = true;
    pro_cancel(&self->timer);
    pro_cancel(&self->receiving);
}

typedef struct half_close {
    pro_op op;
    connection *client;
} half_close;

static void on_half_closed(pro_op *op, pro_result result, void *arg) {
    (void)op;
    connection *self = ((half_close *)arg)->client;
    pro_loop_free(self->service->loop, arg, sizeof(half_close));
    if (result.error)
        pro__http_connection_close(self, PRO_ECANCELED);
    pro__http_connection_release(self);
}

void pro__http_connection_linger(connection *self) {
    pro_loop *loop = self->service->loop;
    half_close *closing = self->input_ended ? NULL : pro_loop_allocate(loop, sizeof *closing);
    if (!closing) {
        pro__http_connection_close(self, PRO_ECANCELED);
        return;
    }
    *closing = (half_close){.client = self};
    self->lingering = true;
    self->references++;
    drop_all_input(self);
    connection_set_due(self, after_now(self->over_limit ? REFUSAL_TIME : LINGER_TIME));
    pro_submit(loop, &closing->op, pro_shutdown(self->socket), on_half_closed, closing);
}

static void stop(member *stopped) {
    connection *self = CONTAINER_OF(stopped, connection, member);
    for (list_link *link = self->exchanges.first; link; link = link->next)
        pro__http_exchange_wake(CONTAINER_OF(link, pro_http_exchange, link));
    if (!self->closed && !self->lingering && !self->over_limit)
        self->protocol->on_stop(self);
}

static void cut_off(member *late) {
    connection *self = CONTAINER_OF(late, connection, member);
    if (self->tunnel)
        pro__http_tunnel_fail(self->tunnel, PRO_ECANCELED);
    pro__http_connection_close(self, PRO_ECANCELED);
    /* A fiber may still be running after its reply was sent. */
    for (list_link *link = self->exchanges.first; link; link = link->next)
        pro__http_exchange_cancel(CONTAINER_OF(link, pro_http_exchange, link), PRO_ECANCELED);
}

/* ---- Starting ---- */

const pro_address *pro__http_connection_peer(connection *self) {
    if (!self->knows_peer && pro_socket_peer_address(self->socket, &self->peer))
        self->peer = (pro_address){0};
    self->knows_peer = true;
    return &self->peer;
}

int pro__http_connection_start(service *owner, pro_handle *socket) {
    const pro_http_options *options = owner->options;
    connection *self = NULL;
    bool over_limit;
    int error = options->tls ? pro__http_wrap_tls(options->tls, &socket) : 0;
    if (!error && !(self = pro_loop_allocate(owner->loop, sizeof *self)))
        error = PRO_ENOMEM;
    if (!error && !pro__http_service_admit(owner, &over_limit))
        error = PRO_EFULL;
    if (error) {
        pro_loop_free(owner->loop, self, sizeof *self);
        pro_handle_release(socket);
        return error;
    }
    pro_time now = pro_now();
    *self = (connection){.service = owner,
                         .protocol = pro__http1_protocol(),
                         .socket = socket,
                         .references = 1,
                         .due = time_after(now, over_limit ? REFUSAL_TIME : options->head_timeout),
                         .new_until = now + earlier(FIRST_REQUEST_GRACE, options->head_timeout),
                         .has_head_deadline = true,
                         .over_limit = over_limit,
                         .member = {.stop = stop, .cut_off = cut_off}};
    list_append(&owner->members, &self->member.link);
    /* The system forgets the peer of a socket that was reset, and a log would still want it. */
    if (options->on_end || owner->server->wrappers)
        pro__http_connection_peer(self);
    pro_submit(owner->loop, &self->receiving, pro_background(pro_recv_each(socket)), on_received,
               self);
    start_timer(self);
    self->protocol->start(self);
    return 0;
}
