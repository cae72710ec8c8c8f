/* UDP and Unix datagram sockets. */
#include "os/net.h"
#include "sim/net/socket.h"

enum {
    IPV4_DATAGRAM_MAX = 65507,
    IPV6_DATAGRAM_MAX = 65527,
    DATAGRAM_OVERHEAD = 512, /* what each takes of a receive buffer beside its data */
    UNIX_QUEUE_MAX = 512
};

/* A host's link drops what would wait longer than this to leave. */
#define LINK_QUEUE_MAX (100 * PRO_MILLISECOND)

typedef struct datagram {
    list_link link; /* in the world's `datagrams`, or in a socket's `queue` */
    event arrival;
    pro_sim_host *sender;
    pro_sim_host *receiver;
    endpoint from;
    endpoint to;
    pro_address sender_name; /* of a Unix socket */
    uint8_t traffic_class;
    bool is_refusal; /* it only tells the socket at `to` that nobody listens at `from` */
    parcel *parcel;
    size_t size;
    char data[];
} datagram;

static datagram *copy_of(const datagram *model, const char *data) {
    datagram *copy = pro__sim_allocate(sizeof *copy + model->size);
    *copy = *model;
    memcpy(copy->data, data, model->size);
    return copy;
}

static bool is_for_many(const ip_address *ip) {
    return ip_is_multicast(ip) || ip_is_broadcast(ip);
}

/* Arriving */

static bool is_full(const sim_socket *self) {
    return self->queued_bytes >= (size_t)self->options[PRO_SOCKET_RECEIVE_BUFFER_SIZE] ||
           (!is_ip(self) && self->queued >= UNIX_QUEUE_MAX);
}

static void enqueue(sim_socket *self, const datagram *model, const char *data) {
    if (is_full(self))
        return;
    list_append(&self->queue, &copy_of(model, data)->link);
    self->queued++;
    self->queued_bytes += model->size + DATAGRAM_OVERHEAD;
    pro__sim_object_changed(&self->object, PRO_READABLE);
}

static size_t membership_of(const sim_socket *self, const ip_address *group) {
    size_t index = 0;
    while (index < self->groups.count && !ip_equal(&self->groups.items[index], group))
        index++;
    return index;
}

static void launch(const datagram *model, const char *data, pro_time delay);

static void deliver_to_many(const datagram *sent, const char *data) {
    LIST_FOR_EACH (link, &sent->receiver->bound) {
        sim_socket *each = CONTAINER_OF(link, sim_socket, bound_link);
        if (is_datagram_socket(each) && pro__sim_is_bound_to(each, sent->to) &&
            (!each->has_remote || endpoint_equal(&each->remote, &sent->from)) &&
            (ip_is_broadcast(&sent->to.ip) ||
             membership_of(each, &sent->to.ip) < each->groups.count))
            enqueue(each, sent, data);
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
        enqueue(target, sent, data);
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
    datagram *sent = copy_of(model, data);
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

static int send_udp(sim_socket *self, const os_call *call, const pro_address *address,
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

static int send_unix(sim_socket *self, const os_call *call, const pro_address *address,
                     const char *data, size_t size) {
    sim_socket *target = self->stream.peer;
    int error = address ? pro__sim_receiver_named(self->object.host, &pro__sim_datagram_class,
                                                  address, &target)
                : !self->has_remote ? -ENOTCONN
                : target            ? 0
                                    : -ECONNREFUSED;
    if (error || size > (size_t)self->options[PRO_SOCKET_SEND_BUFFER_SIZE])
        return error ? error : -EMSGSIZE;
    if (is_full(target))
        return address ? -EBUSY : -EAGAIN;
    enqueue(target,
            &(datagram){.sender_name = self->local_name,
                        .parcel = pro__sim_parcel_pack(self->object.host, call),
                        .size = size},
            data);
    return 0;
}

static int64_t send_datagram(sim_socket *self, const os_call *call, const transfer *memory) {
    const os_message *message = call->code > CALL_WRITE ? call->data : NULL;
    size_t size =
        message && os_is_segmented(message) ? message->control->info->segment_size : memory->size;
    if (size > (size_t)16 << 20)
        return -EMSGSIZE;
    byte_queue data = {0};
    transfer_gather(memory, &data, size);
    int error = (is_ip(self) ? send_udp : send_unix)(self, call, message ? message->address : NULL,
                                                     queue_front(&data), size);
    if (!error)
        pro__sim_digest_bytes(self->object.host->sim, queue_front(&data), size);
    pro__sim_queue_free(&data);
    return error ? error : (int64_t)size;
}

/* Receiving */

static void describe(const sim_socket *self, const datagram *got, const os_call *call) {
    os_message *message = call->code > CALL_WRITE ? call->data : NULL;
    if (message && message->address) {
        *message->address =
            is_ip(self) ? pro__sim_address_of(got->from, self->family) : got->sender_name;
        ((struct msghdr *)message->native)->msg_namelen = message->address->size;
    }
    pro_datagram_info *info = control_of(call) ? control_of(call)->info : NULL;
    if (!info)
        return;
    *info = (pro_datagram_info){.peer = info->peer};
    if (!self->options[PRO_SOCKET_DATAGRAM_INFO])
        return;
    endpoint local = {got->to.ip, 0};
    if (ip_is_broadcast(&local.ip))
        pro__sim_source_for(self->object.host, &got->to.ip, &local.ip);
    info->local = pro__sim_address_of(local, self->family);
    info->interface_index = got->sender == got->receiver ? LOOPBACK_INTERFACE : ETHERNET_INTERFACE;
    info->traffic_class = got->traffic_class;
}

/* Tells the Unix sockets that are connected to this one that it has room, or is gone. */
static void notify_senders(const sim_socket *self, bool is_gone) {
    LIST_FOR_EACH (link, &self->object.host->sockets) {
        sim_socket *each = CONTAINER_OF(link, sim_socket, link);
        if (each->stream.peer != self)
            continue;
        each->stream.peer = is_gone ? NULL : each->stream.peer;
        pro__sim_object_changed(&each->object, PRO_WRITABLE);
    }
}

/* The outcome of one that does not fit is more than the room for it. */
static int64_t receive_datagram(sim_socket *self, const os_call *call, const transfer *memory) {
    if (!self->queued)
        return -EAGAIN;
    if (!is_ip(self) && is_full(self))
        notify_senders(self, false);
    datagram *got = CONTAINER_OF(list_pop(&self->queue), datagram, link);
    self->queued--;
    self->queued_bytes -= got->size + DATAGRAM_OVERHEAD;
    transfer_scatter(memory, got->data, (size_t)least(got->size, memory->size));
    describe(self, got, call);
    pro__sim_parcel_unpack(got->parcel, self->object.host, call);
    size_t size = (size_t)least(got->size, memory->size + 1);
    free(got);
    return (int64_t)size;
}

/* The object */

static int connect_to(sim_socket *self, const pro_address *address) {
    sim_socket *target = NULL;
    int error = is_ip(self) ? pro__sim_bind_towards(self, address)
                            : pro__sim_receiver_named(self->object.host, &pro__sim_datagram_class,
                                                      address, &target);
    if (error)
        return error;
    self->has_remote = true;
    self->stream.peer = target;
    self->remote_name = *address;
    return 0;
}

static int64_t attempt(object *base, const os_call *call) {
    sim_socket *self = (sim_socket *)base;
    if (call->code == CALL_CONNECT)
        return connect_to(self, call->data);
    if (!call_is_read(call) && !call_is_write(call))
        return -EOPNOTSUPP;
    if (self->error)
        return take_error(self);
    transfer memory;
    transfer_init(&memory, call);
    return call_is_read(call) ? receive_datagram(self, call, &memory)
                              : send_datagram(self, call, &memory);
}

static unsigned events_of(const object *base) {
    const sim_socket *self = (const sim_socket *)base;
    return (self->queued ? PRO_READABLE : 0) |
           (self->stream.peer && is_full(self->stream.peer) ? 0 : PRO_WRITABLE) |
           (self->error ? PRO_FAULT : 0);
}

void pro__sim_datagram_socket_give_up_parcels(sim_socket *self, list *parcels) {
    if (!is_datagram_socket(self))
        return;
    LIST_FOR_EACH (link, &self->queue) {
        datagram *each = CONTAINER_OF(link, datagram, link);
        if (each->parcel)
            list_append(parcels, &each->parcel->link);
        each->parcel = NULL;
    }
}

static void close_socket(object *base) {
    sim_socket *self = (sim_socket *)base;
    pro__sim_datagram_socket_give_up_parcels(self, &self->parcels);
    for (list_link *link; (link = list_pop(&self->queue));)
        free(CONTAINER_OF(link, datagram, link));
    if (!is_ip(self))
        notify_senders(self, true);
    self->stream.peer = NULL; /* which need not be connected to this one */
    pro__sim_socket_free(self);
}

const object_class pro__sim_datagram_class = {attempt, events_of, close_socket};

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
