/* The way of a UDP datagram, from its sender to the sockets that get it. */
#include "sim/net/datagram.h"

enum {
    IPV4_DATAGRAM_MAX = 65507,
    IPV6_DATAGRAM_MAX = 65527
};

/* A host's link drops what would wait longer than this to leave. */
#define LINK_QUEUE_MAX (100 * PRO_MILLISECOND)

static bool is_for_many(const ip_address *ip) {
    return ip_is_multicast(ip) || ip_is_broadcast(ip);
}

/* Arriving */

static size_t membership_of(const sim_socket *self, const ip_address *group) {
    size_t index = 0;
    while (index < self->groups.count && !ip_equal(&self->groups.items[index], group))
        index++;
    return index;
}

static void launch(const datagram *model, const char *data, pro_time delay);

static void deliver_to_many(const datagram *sent, const char *data) {
    LIST_FOR_EACH (link, bound_at_port(sent->receiver, sent->to.port)) {
        sim_socket *each = CONTAINER_OF(link, sim_socket, bound_link);
        if (is_datagram_socket(each) && pro__sim_is_bound_to(each, sent->to) &&
            (!each->has_remote || endpoint_equal(&each->remote, &sent->from)) &&
            (ip_is_broadcast(&sent->to.ip) ||
             membership_of(each, &sent->to.ip) < each->groups.count))
            pro__sim_datagram_enqueue(each, sent, data);
    }
}

/* False if no socket wants it. */
static bool deliver(const datagram *sent, const char *data) {
    if (is_for_many(&sent->to.ip)) {
        deliver_to_many(sent, data);
        return true;
    }
    sim_socket *target =
        pro__sim_receiver_at(sent->receiver, &pro__sim_datagram_class, sent->from, sent->to);
    if (target && !sent->is_refusal) {
        pro__sim_datagram_enqueue(target, sent, data);
    } else if (target && target->has_remote) {
        target->error = -ECONNREFUSED;
        pro__sim_object_changed(&target->object, PRO_FAULT);
    }
    return target || sent->is_refusal;
}

static datagram refusal_of(const datagram *sent) {
    return (datagram){.sender = sent->receiver,
                      .receiver = sent->sender,
                      .from = sent->to,
                      .to = sent->from,
                      .is_refusal = true};
}

static void arrive(event *arrival) {
    datagram *sent = CONTAINER_OF(arrival, datagram, arrival);
    datagram refusal = refusal_of(sent);
    list_remove(&sent->sender->sim->datagrams, &sent->link);
    if (pro__sim_path_is_open(sent->sender, sent->receiver) && !deliver(sent, sent->data))
        launch(&refusal, "", pro__sim_latency(sent->receiver));
    free(sent);
}

static void launch(const datagram *model, const char *data, pro_time delay) {
    pro_sim *sim = model->sender->sim;
    datagram *sent = copy_datagram(model, data);
    sent->arrival = (event){.fire = arrive};
    list_append(&sim->datagrams, &sent->link);
    schedule_in(sim, &sent->arrival, delay);
}

void pro__sim_datagrams_free(pro_sim *sim) {
    for (list_link *link; (link = list_pop(&sim->datagrams));) {
        unschedule(sim, &CONTAINER_OF(link, datagram, link)->arrival);
        free(CONTAINER_OF(link, datagram, link));
    }
}

/* Sending */

static void send_to_host(datagram *sent, const char *data, pro_sim_host *receiver) {
    pro_sim_host *host = sent->sender;
    sent->receiver = receiver;
    if (receiver == host) {
        datagram refusal = refusal_of(sent);
        if (!deliver(sent, data))
            deliver(&refusal, "");
        return;
    }
    if (!receiver || host->link_free_at - host->sim->now > LINK_QUEUE_MAX ||
        pro__sim_strikes(host, PRO_SIM_LOSS))
        return;
    launch(sent, data, pro__sim_transmit(host, sent->size));
    if (pro__sim_strikes(host, PRO_SIM_DUPLICATE))
        launch(sent, data, pro__sim_transmit(host, sent->size));
}

static int choose_source(const sim_socket *self, const pro_datagram_info *info, datagram *sent) {
    pro_sim_host *host = self->object.host;
    ip_address *source = &sent->from.ip;
    sent->from = self->local;
    if (info && pro_address_family(&info->local) == PRO_FAMILY_UNIX)
        return -EINVAL;
    ip_address wanted =
        info && info->local.size ? pro__sim_endpoint_of(&info->local).ip : ip_wildcard(true);
    if (!ip_is_wildcard(&wanted) && !ip_is_multicast(&wanted)) {
        *source = wanted;
        if (ip_is_v4(source) != ip_is_v4(&sent->to.ip))
            return -EINVAL;
        return pro__sim_host_has(host, source) ? 0 : -ENETUNREACH;
    }
    if (ip_is_wildcard(source) || is_for_many(source))
        return pro__sim_source_for(host, &sent->to.ip, source) ? 0 : -ENETUNREACH;
    return ip_is_loopback(source) && !pro__sim_host_has(host, &sent->to.ip) ? -EINVAL : 0;
}

int pro__sim_send_udp(sim_socket *self, const os_call *call, const pro_address *address,
                      const char *data, size_t size) {
    pro_sim_host *host = self->object.host;
    const pro_datagram_info *info = control_of(call) ? control_of(call)->info : NULL;
    datagram sent = {.sender = host, .to = self->remote, .size = size};
    sent.traffic_class = info && info->traffic_class
                             ? info->traffic_class
                             : (uint8_t)self->options[PRO_SOCKET_TRAFFIC_CLASS];
    int error = address            ? pro__sim_destination(self, address, &sent.to)
                : self->has_remote ? 0
                                   : -EDESTADDRREQ;
    if (!error && !sent.to.port)
        error = -EINVAL;
    if (!error && size > (ip_is_v4(&sent.to.ip) ? IPV4_DATAGRAM_MAX : IPV6_DATAGRAM_MAX))
        error = -EMSGSIZE;
    error = error ? error : pro__sim_need_port(self);
    error = error ? error : choose_source(self, info, &sent);
    if (error)
        return error;
    if (!is_for_many(&sent.to.ip)) {
        send_to_host(&sent, data, pro__sim_route(host, &sent.to.ip));
        return 0;
    }
    for (size_t i = 0; i < host->sim->hosts.count; i++) {
        pro_sim_host *each = host->sim->hosts.items[i];
        if (ip_is_broadcast(&sent.to.ip) ||
            self->options[each == host ? PRO_SOCKET_MULTICAST_LOOP
                                       : PRO_SOCKET_MULTICAST_HOP_LIMIT])
            send_to_host(&sent, data, each);
    }
    return 0;
}

int pro__sim_set_membership(sim_socket *self, const os_membership *change) {
    pro_family family = pro_address_family(&change->group);
    ip_address group = family == PRO_FAMILY_IPV4 || family == PRO_FAMILY_IPV6
                           ? pro__sim_endpoint_of(&change->group).ip
                           : ip_wildcard(true);
    if (!ip_is_multicast(&group))
        return -EINVAL;
    if (!is_ip(self) || (self->family == PRO_FAMILY_IPV4 && !ip_is_v4(&group)))
        return is_ip(self) ? -EAFNOSUPPORT : -EOPNOTSUPP;
    if (change->interface_index > ETHERNET_INTERFACE)
        return -ENODEV;
    size_t index = membership_of(self, &group);
    if (change->join == (index < self->groups.count))
        return change->join ? -EADDRINUSE : -EADDRNOTAVAIL;
    if (change->join)
        ARRAY_PUSH(self->groups, group);
    else
        ARRAY_REMOVE(self->groups, index);
    return 0;
}
