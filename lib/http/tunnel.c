/* Connections that switch to another protocol. */
#include "exchange.h"

struct pro_http_tunnel {
    member member;
    service *service;
    pro_handle *socket;
    pro_http_upgrade_fn *on_open;
    void (*on_stop)(void *arg);
    void *arg; /* of `on_open`, and after that of `on_stop` */
    int error;
    pro_task stopping;
    bool is_stop_queued;
    bool closed;
};

static void destroy(pro_http_tunnel *self) {
    service *owner = self->service;
    pro_loop *loop = owner->loop;
    pro_loop_retain(loop);
    pro_handle_release(self->socket);
    pro__http_service_leave(owner, &self->member, false);
    pro_loop_free(loop, self, sizeof *self);
    pro_loop_release(loop);
}

static void call_stop_hook(pro_task *task) {
    pro_http_tunnel *self = CONTAINER_OF(task, pro_http_tunnel, stopping);
    void (*function)(void *) = self->on_stop;
    self->is_stop_queued = false;
    self->on_stop = NULL;
    if (self->closed)
        destroy(self);
    else if (function)
        function(self->arg);
}

static void stop(member *stopped) {
    pro_http_tunnel *self = CONTAINER_OF(stopped, pro_http_tunnel, member);
    pro_loop *loop = self->service->loop;
    if (self->is_stop_queued || pro_loop_state_of(loop) == PRO_LOOP_CLOSED)
        return;
    self->is_stop_queued = true;
    pro_defer(loop, &self->stopping);
}

static void cut_off(member *late) {
    pro_handle_close(CONTAINER_OF(late, pro_http_tunnel, member)->socket);
}

pro_handle *pro_http_tunnel_socket(const pro_http_tunnel *tunnel) {
    return tunnel->socket;
}

void pro_http_tunnel_on_stop(pro_http_tunnel *tunnel, void (*function)(void *arg), void *arg) {
    tunnel->on_stop = function;
    tunnel->arg = arg;
    if (tunnel->service->stopping)
        stop(&tunnel->member);
}

void pro_http_tunnel_close(pro_http_tunnel *tunnel) {
    if (!tunnel)
        return;
    tunnel->closed = true;
    pro_handle_close(tunnel->socket);
    if (!tunnel->is_stop_queued)
        destroy(tunnel);
}

void pro__http_tunnel_fail(pro_http_tunnel *tunnel, int error) {
    tunnel->error = error;
}

void pro__http_tunnel_open(pro_http_tunnel *tunnel, connection *client) {
    pro_loop *loop = client->service->loop;
    list_remove(&client->service->members, &client->member.link);
    list_append(&client->service->members, &tunnel->member.link);
    tunnel->socket = client->socket;

    const pro_buffer *buffers[] = {client->input, client->next_input};
    bytes input = {0};
    for (size_t i = 0; i < 2 && buffers[i]; i++)
        if (!bytes_add(loop, &input, buffers[i]->data, buffers[i]->size))
            tunnel->error = PRO_ENOMEM;
    if (!tunnel->error && pro_loop_state_of(loop) != PRO_LOOP_OPEN)
        tunnel->error = PRO_ECLOSED;
    if (tunnel->error) {
        tunnel->on_open(NULL, (pro_http_text){"", 0}, tunnel->error, tunnel->arg);
        pro_http_tunnel_close(tunnel);
    } else {
        pro_http_text text = {input.size ? input.data : "", input.size};
        tunnel->on_open(tunnel, text, 0, tunnel->arg);
    }
    bytes_free(loop, &input);
}

bool pro__http_offers_upgrade(const pro_http_exchange *exchange, const char *name) {
    return exchange->connection->protocol == pro__http1_protocol() && !exchange->closes &&
           strcmp(pro_http_version(exchange), "HTTP/1.0") != 0 && !exchange->body.size &&
           pro_http_header_has(exchange, "connection", "upgrade") &&
           pro_http_header_has(exchange, "upgrade", name);
}

int pro_http_upgrade(pro_http_exchange *exchange, const char *name, pro_http_upgrade_fn *function,
                     void *arg) {
    reply_state *reply = &exchange->reply;
    connection *client = exchange->connection;
    if (!name || !function)
        return PRO_EINVAL;
    if (reply->status)
        return PRO_EBUSY;
    if (reply->broken || reply->fault)
        return reply->broken ? reply->broken : reply->fault;
    if (!pro__http_offers_upgrade(exchange, name))
        return PRO_ENOTSUP;
    pro_http_tunnel *self = pro_loop_allocate(exchange->loop, sizeof *self);
    reply->added_end = reply->output.size;
    int error = self ? pro_http_add_header(exchange, "Upgrade", name) : PRO_ENOMEM;
    reply->status = 101;
    if (error || !pro__http_commit(exchange, 0)) {
        reply->status = 0;
        reply->output.size = reply->added_end;
        pro_loop_free(exchange->loop, self, sizeof *self);
        return error ? error : PRO_ENOMEM;
    }
    *self = (pro_http_tunnel){.member = {.stop = stop, .cut_off = cut_off},
                              .service = client->service,
                              .on_open = function,
                              .arg = arg,
                              .stopping.run = call_stop_hook};
    client->tunnel = self;
    pro_http_end(exchange);
    return 0;
}
