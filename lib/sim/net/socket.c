/* Making, describing and freeing sockets. */
#include "sim/net/socket.h"

enum {
    BUFFER_BYTES_DEFAULT = 208 << 10,
    BUFFER_BYTES_MIN = 4 << 10,
    BUFFER_BYTES_MAX = 8 << 20,
    KEEP_ALIVE_SECONDS_MAX = 32767
};

sim_socket *pro__sim_socket_create(pro_sim_host *host, const object_class *kind,
                                   pro_family family) {
    sim_socket *self = NEW(sim_socket);
    self->object = (object){.kind = kind, .host = host, .description.traits = TRAIT_NONBLOCKING};
    self->object.description.type = !family                            ? PRO_HANDLE_PIPE
                                    : kind == &pro__sim_datagram_class ? PRO_HANDLE_DATAGRAM_SOCKET
                                                                       : PRO_HANDLE_STREAM_SOCKET;
    self->family = family;
    if (is_ip(self) && kind == &pro__sim_stream_class)
        self->object.description.traits |= TRAIT_TCP;
    self->local.ip = ip_wildcard(family == PRO_FAMILY_IPV4);
    self->local_name = self->remote_name = pro__sim_unix_unnamed();
    self->options[PRO_SOCKET_SEND_BUFFER_SIZE] = BUFFER_BYTES_DEFAULT;
    self->options[PRO_SOCKET_RECEIVE_BUFFER_SIZE] = BUFFER_BYTES_DEFAULT;
    self->options[PRO_SOCKET_HOP_LIMIT] = 64;
    self->options[PRO_SOCKET_MULTICAST_HOP_LIMIT] = 1;
    self->options[PRO_SOCKET_MULTICAST_LOOP] = 1;
    list_append(&host->sockets, &self->link);
    return self;
}

void pro__sim_socket_free(sim_socket *self) {
    pro_sim_host *host = self->object.host;
    list parcels = self->parcels;
    if (self->stream.peer)
        self->stream.peer->stream.peer = NULL;
    if (list_is_linked(&self->bound_link))
        list_remove(bound_at_port(host, self->local.port), &self->bound_link);
    list_remove(&host->sockets, &self->link);
    unschedule(host->sim, &self->stream.delivery);
    unschedule(host->sim, &self->stream.probe);
    pro__sim_queue_free(&self->stream.incoming);
    pro__sim_queue_free(&self->stream.outgoing);
    pro__sim_queue_free(&self->stream.packets);
    free(self->groups.items);
    free(self);
    for (list_link *link; (link = list_pop(&parcels));)
        pro__sim_parcel_free(CONTAINER_OF(link, parcel, link));
}

/* Sockets that were passed to each other keep each other open. */
void pro__sim_sockets_drop_parcels(pro_sim_host *host) {
    list parcels = {0};
    LIST_FOR_EACH (link, &host->sockets) {
        sim_socket *each = CONTAINER_OF(link, sim_socket, link);
        pro__sim_datagram_socket_give_up_parcels(each, &parcels);
        for (list_link *held; (held = list_pop(&each->parcels));)
            list_append(&parcels, held);
    }
    for (list_link *link; (link = list_pop(&parcels));)
        pro__sim_parcel_free(CONTAINER_OF(link, parcel, link));
}

/* Only TCP between two hosts outlives a process. */
void pro__sim_sockets_lose_power(pro_sim_host *host) {
    LIST_FOR_EACH (link, &host->sockets)
        pro__sim_tcp_lose_power(CONTAINER_OF(link, sim_socket, link));
    host->link_free_at = 0;
}

void pro__sim_sockets_free(pro_sim_host *host) {
    LIST_FOR_EACH (link, &host->sockets)
        pro__sim_socket_free(CONTAINER_OF(link, sim_socket, link));
}

static int check_option(const sim_socket *self, pro_socket_option option) {
    if (option == PRO_SOCKET_NO_DELAY || option == PRO_SOCKET_KEEP_ALIVE_SECONDS)
        return self->object.description.traits & TRAIT_TCP ? 0 : -EOPNOTSUPP;
    return option >= PRO_SOCKET_HOP_LIMIT && option != PRO_SOCKET_COALESCE && !is_ip(self)
               ? -EOPNOTSUPP
               : 0;
}

static int most_for(pro_socket_option option) {
    switch (option) {
    case PRO_SOCKET_KEEP_ALIVE_SECONDS:
        return KEEP_ALIVE_SECONDS_MAX;
    case PRO_SOCKET_HOP_LIMIT:
    case PRO_SOCKET_TRAFFIC_CLASS:
    case PRO_SOCKET_MULTICAST_HOP_LIMIT:
        return UINT8_MAX;
    default:
        return option > PRO_SOCKET_TRAFFIC_CLASS ? 1 : INT32_MAX;
    }
}

int pro__sim_socket_set(sim_socket *self, pro_socket_option option, int value) {
    int error = check_option(self, option);
    if (error || value < 0 || value > most_for(option))
        return error ? error : -EINVAL;
    if (option == PRO_SOCKET_HOP_LIMIT && !value && self->family == PRO_FAMILY_IPV4)
        return -EINVAL;
    if (option == PRO_SOCKET_SEND_BUFFER_SIZE ||
        option == PRO_SOCKET_RECEIVE_BUFFER_SIZE) /* doubled, as on Linux */
        value = value < BUFFER_BYTES_MIN / 2 ? BUFFER_BYTES_MIN
                                             : (int)least(2 * (uint64_t)value, BUFFER_BYTES_MAX);
    else if (option == PRO_SOCKET_NO_DELAY || option == PRO_SOCKET_BROADCAST)
        value = value != 0;
    self->options[option] = option == PRO_SOCKET_COALESCE ? 0 : value;
    if (option == PRO_SOCKET_KEEP_ALIVE_SECONDS)
        pro__sim_tcp_begin_probing(self);
    pro__sim_object_changed(&self->object, PRO_WRITABLE);
    return 0;
}

int pro__sim_socket_get(const sim_socket *self, pro_socket_option option, int *value) {
    *value = self->options[option];
    return option == PRO_SOCKET_KEEP_ALIVE_SECONDS ? 0 : check_option(self, option);
}

pro_address pro__sim_socket_address(const sim_socket *self, bool of_peer) {
    if (is_ip(self))
        return pro__sim_address_of(of_peer ? self->remote : self->local, self->family);
    return of_peer ? self->remote_name : self->local_name;
}
