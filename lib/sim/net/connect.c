/* Connecting and accepting. */
#include "sim/net/socket.h"

#define UNREACHABLE_AFTER (3 * PRO_SECOND)

enum {
    SYN_RETRIES = 6
};

/* Listeners */

static unsigned events_of(const object *self) {
    return ((const sim_socket *)self)->queued ? PRO_READABLE : 0;
}

static sim_socket *take_client(sim_socket *self) {
    list_link *first = list_pop(&self->queue);
    self->queued -= first != NULL;
    return first ? CONTAINER_OF(first, sim_socket, queue_link) : NULL;
}

static int64_t attempt(object *base, const os_call *call) {
    sim_socket *self = (sim_socket *)base;
    if (call->code != CALL_ACCEPT)
        return call_is_write(call) ? -EPIPE : -ENOTCONN;
    if (!pro__sim_has_descriptors(base->host->process, 1))
        return -EMFILE;
    sim_socket *client = take_client(self);
    return client ? pro__sim_descriptor_open(base->host->process, &client->object) : -EAGAIN;
}

static void close_listener(object *base) {
    sim_socket *self = (sim_socket *)base;
    for (sim_socket *client; (client = take_client(self));) {
        client->stream.resets = true;
        client->object.kind->close(&client->object);
    }
    pro__sim_socket_free(self);
}

const object_class pro__sim_listener_class = {attempt, events_of, close_listener};

/* False if the backlog is full. */
static bool admit(sim_socket *listener, sim_socket *client) {
    if (listener->queued > listener->backlog)
        return false;
    sim_socket *served =
        pro__sim_socket_create(listener->object.host, &pro__sim_stream_class, listener->family);
    memcpy(served->options, listener->options, sizeof served->options);
    served->local = client->remote;
    served->remote = client->local;
    served->local_name = client->remote_name = listener->local_name;
    served->remote_name = client->local_name;
    pro__sim_stream_join(client, served);
    list_append(&listener->queue, &served->queue_link);
    listener->queued++;
    pro__sim_object_changed(&listener->object, PRO_READABLE);
    return true;
}

/* The handshake of TCP */

static void finish(event *step) {
    sim_socket *self = CONTAINER_OF(step, sim_socket, stream.delivery);
    self->stream.is_connecting = false;
    self->stream.retries = 0;
    pro__sim_object_changed(&self->object, PRO_READABLE | PRO_WRITABLE);
}

static void finish_in(sim_socket *self, pro_time delay, int error) {
    self->error = error;
    self->stream.delivery.fire = finish;
    schedule_in(self->object.host->sim, &self->stream.delivery, delay);
}

static void send_syn(event *step) {
    sim_socket *self = CONTAINER_OF(step, sim_socket, stream.delivery);
    pro_sim_host *host = self->object.host;
    pro_sim_host *far = pro__sim_route(host, &self->remote.ip);
    if (!far) {
        finish_in(self, UNREACHABLE_AFTER, -EHOSTUNREACH);
        return;
    }
    bool gets_through = pro__sim_path_is_open(host, far) && pro__sim_path_is_open(far, host);
    sim_socket *listener =
        pro__sim_receiver_at(far, &pro__sim_listener_class, self->local, self->remote);
    pro_time wait = PRO_SECOND << self->stream.retries;
    if (gets_through && (!listener || admit(listener, self)))
        finish_in(self, far == host ? 0 : pro__sim_latency(far), listener ? 0 : -ECONNREFUSED);
    else if (self->stream.retries++ == SYN_RETRIES)
        finish_in(self, wait, -ETIMEDOUT);
    else
        schedule_in(host->sim, step, wait);
}

static int connect_by_name(sim_socket *self, const pro_address *name) {
    sim_socket *listener;
    int error =
        pro__sim_receiver_named(self->object.host, &pro__sim_listener_class, name, &listener);
    return error ? error : admit(listener, self) ? 0 : -EBUSY;
}

int pro__sim_stream_connect(sim_socket *self, const pro_address *address) {
    stream_state *state = &self->stream;
    if (state->is_connecting)
        return -EAGAIN;
    if (self->error || state->is_connected)
        return take_error(self);
    if (!is_ip(self))
        return connect_by_name(self, address);
    int error = pro__sim_bind_towards(self, address);
    if (error)
        return error;
    pro_sim_host *host = self->object.host;
    state->is_connecting = true;
    state->delivery.fire = send_syn;
    schedule_in(host->sim, &state->delivery,
                pro__sim_host_has(host, &self->remote.ip) ? 0 : pro__sim_latency(host));
    return -EAGAIN;
}
