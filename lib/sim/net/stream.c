/* Reading, writing and closing connections and pipes, with the errors of Linux. Within one host, a
 * write goes straight to the peer. */
#include "sim/net/socket.h"

enum {
    PIPE_ATOMIC_BYTES = 4096
};

static bool is_local(const sim_socket *self) {
    return self->stream.peer_host == self->object.host;
}

static size_t room_of(const sim_socket *self) {
    const stream_state *state = &self->stream;
    size_t capacity = (size_t)self->options[PRO_SOCKET_SEND_BUFFER_SIZE];
    size_t used = state->outgoing.size + state->unacknowledged;
    if (is_local(self) && state->peer) {
        capacity += is_ip(self) ? (size_t)state->peer->options[PRO_SOCKET_RECEIVE_BUFFER_SIZE] : 0;
        used = state->peer->stream.incoming.size;
    }
    return capacity - least(capacity, used);
}

/* As on Linux, a writer is woken only once there is room for a good part. */
static bool is_writable(const sim_socket *self) {
    return room_of(self) >= (self->family ? (size_t)self->options[PRO_SOCKET_SEND_BUFFER_SIZE] / 3
                                          : PIPE_ATOMIC_BYTES);
}

static unsigned events_of(const object *base) {
    const sim_socket *self = (const sim_socket *)base;
    const stream_state *state = &self->stream;
    if (state->is_connecting)
        return 0;
    bool has_hung_up = !state->is_connected || state->is_broken ||
                       (state->peer_ended && (state->has_ended || (!is_ip(self) && !state->peer)));
    return (state->incoming.size || state->peer_ended ? PRO_READABLE : 0) |
           (is_writable(self) || state->has_ended ? PRO_WRITABLE : 0) |
           (has_hung_up ? PRO_HANGUP : 0) | (self->error ? PRO_FAULT : 0);
}

static size_t perhaps_short(const sim_socket *self, size_t size) {
    pro_sim_host *host = self->object.host;
    return size > 1 && pro__sim_strikes(host, PRO_SIM_SHORT_TRANSFER)
               ? (size_t)draw_time(&host->network_random, (pro_time)size - 1)
               : size;
}

/* A read takes the descriptors that it reaches, and stops after their bytes. */
static parcel *take_parcel(sim_socket *self, size_t *size) {
    parcel *next =
        list_is_empty(&self->parcels) ? NULL : CONTAINER_OF(self->parcels.first, parcel, link);
    if (!next || next->start >= self->stream.bytes_read + *size)
        return NULL;
    *size = (size_t)least(*size, next->end - self->stream.bytes_read);
    list_remove_first(&self->parcels);
    return next;
}

static int64_t read_stream(sim_socket *self, const os_call *call, const transfer *memory) {
    stream_state *state = &self->stream;
    if (!state->incoming.size && self->error && !(state->peer_ended && is_ip(self)))
        return take_error(self);
    if (!state->incoming.size && !state->peer_ended && !state->is_broken)
        return -EAGAIN;
    size_t size = perhaps_short(self, (size_t)least(memory->size, state->incoming.size));
    parcel *passed = take_parcel(self, &size);
    transfer_scatter(memory, queue_front(&state->incoming), size);
    pro__sim_queue_drop(&state->incoming, size);
    state->bytes_read += size;
    if (state->peer && !is_local(self))
        pro__sim_tcp_resume(state->peer);
    else if (state->peer && is_writable(state->peer))
        pro__sim_object_changed(&state->peer->object, PRO_WRITABLE);
    pro__sim_parcel_unpack(passed, self->object.host, call);
    return (int64_t)size;
}

static void append(sim_socket *self, byte_queue *queue, const transfer *memory, size_t size) {
    enum {
        TLS_HANDSHAKE = 22
    };
    transfer_gather(memory, queue, size);
    const char *added = queue_front(queue) + queue->size - size;
    self->stream.is_encrypted |= !self->stream.bytes_written && *added == TLS_HANDSHAKE;
    self->stream.bytes_written += size;
    if (!self->stream.is_encrypted)
        pro__sim_digest_bytes(self->object.host->sim, added, size);
}

static void write_locally(sim_socket *self, const os_call *call, const transfer *memory,
                          size_t size) {
    sim_socket *peer = self->stream.peer;
    parcel *passed = pro__sim_parcel_pack(self->object.host, call);
    if (passed) {
        passed->start = self->stream.bytes_written;
        passed->end = passed->start + size;
        list_append(&peer->parcels, &passed->link);
    }
    append(self, &peer->stream.incoming, memory, size);
    pro__sim_object_changed(&peer->object, PRO_READABLE);
}

static int64_t write_stream(sim_socket *self, const os_call *call, const transfer *memory) {
    stream_state *state = &self->stream;
    if (self->error && is_ip(self))
        return take_error(self);
    if (state->has_ended || state->is_broken || (!state->peer && !is_ip(self)))
        return -EPIPE;
    bool is_atomic = !self->family && memory->size <= PIPE_ATOMIC_BYTES;
    size_t size = (size_t)least(memory->size, room_of(self));
    if (!memory->size || !size || (is_atomic && size < memory->size))
        return memory->size ? -EAGAIN : 0;
    size = is_atomic ? size : perhaps_short(self, size);
    if (!is_local(self)) {
        append(self, &state->outgoing, memory, size);
        pro__sim_tcp_send(self, PACKET_DATA, size);
    } else if (state->peer) {
        write_locally(self, call, memory, size);
    } else { /* TCP learns of a close only from the answer to a write */
        pro__sim_stream_break(self, -ECONNRESET);
    }
    return (int64_t)size;
}

static int64_t attempt(object *base, const os_call *call) {
    sim_socket *self = (sim_socket *)base;
    if (call->code == CALL_CONNECT)
        return pro__sim_stream_connect(self, call->data);
    bool writes = call_is_write(call);
    if (!writes && !call_is_read(call)) /* the library then sends a file by reading it */
        return -EINVAL;
    if (!self->family && (call->offset != CALL_NO_OFFSET ||
                          (writes ? self->stream.has_ended : !self->stream.has_ended)))
        return call->offset != CALL_NO_OFFSET ? -ESPIPE : -EBADF;
    if (!self->stream.is_connected)
        return -ENOTCONN;
    transfer memory;
    transfer_init(&memory, call);
    return writes ? write_stream(self, call, &memory) : read_stream(self, call, &memory);
}

static void end_writing(sim_socket *self) {
    stream_state *state = &self->stream;
    if (!state->has_ended && !is_local(self)) {
        pro__sim_tcp_send(self, PACKET_END, 0);
    } else if (is_local(self) && state->peer) {
        state->peer->stream.peer_ended = true;
        pro__sim_object_changed(&state->peer->object, PRO_READABLE);
    }
    state->has_ended = true;
}

int pro__sim_stream_shut_down(sim_socket *self) {
    if (!self->stream.is_connected || self->stream.is_broken)
        return -ENOTCONN;
    end_writing(self);
    pro__sim_object_changed(&self->object, PRO_WRITABLE | PRO_HANGUP);
    return 0;
}

static void close_locally(sim_socket *self, bool resets) {
    sim_socket *peer = self->stream.peer;
    if (peer && resets && is_ip(self)) {
        pro__sim_stream_break(peer, -ECONNRESET);
    } else if (peer) {
        peer->error = resets && self->family ? -ECONNRESET : 0;
        peer->stream.peer_ended = true;
        pro__sim_object_changed(&peer->object, PRO_HANGUP);
    }
    pro__sim_socket_free(self);
}

static void close_stream(object *base) {
    sim_socket *self = (sim_socket *)base;
    stream_state *state = &self->stream;
    bool resets = (state->resets && is_ip(self)) || state->incoming.size;
    state->is_closed = true;
    if (is_local(self)) {
        close_locally(self, resets);
    } else if (state->is_broken || !state->peer_host) {
        pro__sim_socket_free(self);
    } else if (base->host->powered_off) {
        return; /* pro__sim_tcp_lose_power comes next */
    } else if (resets || state->is_connecting) {
        state->is_connecting = false;
        state->resets = true;
        pro__sim_tcp_send(self, PACKET_RESET, 0);
    } else {
        state->has_ended &= state->packets.size > 0; /* an end that comes twice does no harm */
        end_writing(self);
    }
}

const object_class pro__sim_stream_class = {attempt, events_of, close_stream};

void pro__sim_stream_join(sim_socket *first, sim_socket *second) {
    sim_socket *ends[] = {first, second};
    for (size_t i = 0; i < 2; i++) {
        stream_state *state = &ends[i]->stream;
        state->peer = ends[!i];
        state->peer_host = ends[!i]->object.host;
        state->is_connected = true;
        state->last_heard = first->object.host->sim->now;
    }
}
