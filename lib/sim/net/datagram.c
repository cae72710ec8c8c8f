/* Datagram sockets and their queues. udp.c has what happens between two of an IP family. */
#include "sim/net/datagram.h"
#include "os/net.h"

enum {
    DATAGRAM_OVERHEAD = 512, /* what each takes of a receive buffer beside its data */
    UNIX_QUEUE_MAX = 512
};

static bool is_full(const sim_socket *self) {
    return self->queued_bytes >= (size_t)self->options[PRO_SOCKET_RECEIVE_BUFFER_SIZE] ||
           (!is_ip(self) && self->queued >= UNIX_QUEUE_MAX);
}

void pro__sim_datagram_enqueue(sim_socket *self, const datagram *model, const char *data) {
    if (is_full(self))
        return;
    list_append(&self->queue, &copy_datagram(model, data)->link);
    self->queued++;
    self->queued_bytes += model->size + DATAGRAM_OVERHEAD;
    pro__sim_object_changed(&self->object, PRO_READABLE);
}

/* Sending */

static int send_unix(sim_socket *self, const os_call *call, const pro_address *address,
                     const char *data, size_t size) {
    const pro_datagram_info *info = control_of(call) ? control_of(call)->info : NULL;
    if (info && (info->local.size || info->traffic_class || info->interface_index))
        return -EINVAL;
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
    datagram sent = {.parcel = pro__sim_parcel_pack(self->object.host, call), .size = size};
    if (list_is_linked(&self->bound_link))
        sent.sender_name = self->local_name;
    pro__sim_datagram_enqueue(target, &sent, data);
    return 0;
}

static int64_t send_datagram(sim_socket *self, const os_call *call, const transfer *memory) {
    const os_message *message = call->code > CALL_WRITE ? call->data : NULL;
    size_t size =
        message && os_is_segmented(message) ? message->control->info->segment_size : memory->size;
    if (size > (size_t)16 << 20)
        return -EMSGSIZE;
    if (self->stream.has_ended)
        return -EPIPE;
    byte_queue data = {0};
    transfer_gather(memory, &data, size);
    int error = (is_ip(self) ? pro__sim_send_udp : send_unix)(
        self, call, message ? message->address : NULL, queue_front(&data), size);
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

int pro__sim_datagram_shut_down(sim_socket *self) {
    self->stream.has_ended = true;
    return self->has_remote || !is_ip(self) ? 0 : -ENOTCONN;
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
