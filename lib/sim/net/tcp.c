/* TCP between two hosts: delivery in order, a window, retransmission and keep-alive, with the
 * default timers of Linux. There is no congestion control. */
#include "sim/net/socket.h"

#define FIRST_RETRY (200 * PRO_MILLISECOND)
#define LONGEST_RETRY (120 * PRO_SECOND)
#define PROBE_INTERVAL (75 * PRO_SECOND)

enum {
    RETRIES_MAX = 15,
    PROBES_MAX = 9,
    PACKET_BYTES_MAX = 16384
};

static pro_sim *world_of(const sim_socket *self) {
    return self->object.host->sim;
}

static bool can_send(const sim_socket *self) {
    return pro__sim_path_is_open(self->object.host, self->stream.peer_host);
}

static bool can_hear(const sim_socket *self) {
    return !self->stream.peer_host->powered_off &&
           pro__sim_path_is_open(self->stream.peer_host, self->object.host);
}

void pro__sim_stream_break(sim_socket *self, int error) {
    stream_state *state = &self->stream;
    sim_socket *peer = state->peer;
    state->peer = NULL;
    if (peer) {
        peer->stream.peer = NULL;
        pro__sim_tcp_resume(peer);
        pro__sim_tcp_begin_probing(peer);
    }
    if (state->is_closed) {
        pro__sim_socket_free(self);
        return;
    }
    self->error = error == -ECONNRESET && state->peer_ended ? -EPIPE : error;
    state->is_broken = true;
    state->is_connecting = state->is_held_up = false;
    unschedule(world_of(self), &state->delivery);
    unschedule(world_of(self), &state->probe);
    pro__sim_queue_free(&state->outgoing);
    pro__sim_queue_free(&state->packets);
    pro__sim_object_changed(&self->object, PRO_HANGUP);
}

void pro__sim_connections_reset(pro_sim_host *host, const pro_sim_host *other) {
    LIST_FOR_EACH (link, &host->sockets) {
        sim_socket *each = CONTAINER_OF(link, sim_socket, link);
        const pro_sim_host *far = each->stream.peer_host;
        if (!far || far == host || (other && far != other) || each->stream.is_broken)
            continue;
        if (each->stream.peer)
            pro__sim_stream_break(each->stream.peer, -ECONNRESET);
        pro__sim_stream_break(each, -ECONNRESET);
    }
}

/* Delivery */

/* The queue holds nothing else, so they stay aligned. */
static packet *next_packet(const stream_state *state) {
    return state->packets.size ? (packet *)(void *)(state->packets.memory + state->packets.start)
                               : NULL;
}

static void retry(sim_socket *self) {
    unsigned retries = self->stream.retries++;
    if (retries > RETRIES_MAX)
        pro__sim_stream_break(self, -ETIMEDOUT);
    else
        schedule_in(world_of(self), &self->stream.delivery,
                    (pro_time)least((uint64_t)FIRST_RETRY << retries, LONGEST_RETRY));
}

static void hear_reset(event *delivery) {
    pro__sim_stream_break(CONTAINER_OF(delivery, sim_socket, stream.delivery), -ECONNRESET);
}

/* Gives whether all of it went in. */
static bool hand_over(sim_socket *self, packet *next) {
    stream_state *far = &self->stream.peer->stream;
    size_t window = (size_t)self->stream.peer->options[PRO_SOCKET_RECEIVE_BUFFER_SIZE];
    size_t size = (size_t)least(next->size, window - least(window, far->incoming.size));
    pro__sim_queue_append(&far->incoming, queue_front(&self->stream.outgoing), size);
    pro__sim_queue_drop(&self->stream.outgoing, size);
    self->stream.unacknowledged += size;
    next->size -= size;
    far->peer_ended |= next->kind == PACKET_END;
    far->last_heard = world_of(self)->now;
    if (size || next->kind == PACKET_END)
        pro__sim_object_changed(&self->stream.peer->object,
                                PRO_READABLE |
                                    (far->has_ended && far->peer_ended ? PRO_HANGUP : 0));
    return !next->size;
}

/* What was sent before a reset arrives if it can at once. Neither is ever sent again. */
static void deliver_reset(sim_socket *self) {
    stream_state *state = &self->stream;
    bool arrives = state->peer && can_send(self);
    for (packet *next; arrives && !state->peer->stream.is_closed && (next = next_packet(state)) &&
                       hand_over(self, next);)
        pro__sim_queue_drop(&state->packets, sizeof *next);
    if (arrives)
        pro__sim_stream_break(state->peer, -ECONNRESET);
    pro__sim_stream_break(self, 0);
}

/* False if the peer has no use for the data, and answers with a reset. */
static bool deliver_due(sim_socket *self) {
    stream_state *state = &self->stream;
    for (packet *next; (next = next_packet(state)) && next->arrival <= world_of(self)->now;) {
        if (!state->peer && next->kind == PACKET_END) {
            pro__sim_queue_drop(&state->packets, sizeof *next);
            continue;
        }
        if (state->peer && state->peer->stream.is_closed && next->size)
            pro__sim_stream_break(state->peer, 0);
        if (!state->peer)
            return false;
        state->is_held_up = !hand_over(self, next);
        if (state->is_held_up)
            break;
        pro__sim_queue_drop(&state->packets, sizeof *next);
    }
    return true;
}

static void deliver(event *delivery) {
    sim_socket *self = CONTAINER_OF(delivery, sim_socket, stream.delivery);
    stream_state *state = &self->stream;
    if (state->is_closed && state->resets) {
        deliver_reset(self);
        return;
    }
    bool is_sent = can_send(self);
    bool is_accepted = is_sent && deliver_due(self);
    if (!is_sent || !can_hear(self)) {
        retry(self);
        return;
    }
    if (!is_accepted) {
        delivery->fire = hear_reset;
        schedule_in(world_of(self), delivery, pro__sim_latency(state->peer_host));
        return;
    }
    unschedule(world_of(self), delivery);
    state->retries = 0;
    state->unacknowledged = 0;
    state->last_heard = world_of(self)->now;
    pro__sim_object_changed(&self->object, PRO_WRITABLE);
    const packet *next = next_packet(state);
    if (next && !state->is_held_up)
        pro__sim_events_schedule(&world_of(self)->events, delivery, next->arrival);
    else if (!next && state->is_closed)
        pro__sim_stream_break(self, 0);
}

void pro__sim_tcp_send(sim_socket *self, int kind, size_t size) {
    stream_state *state = &self->stream;
    pro_sim *sim = world_of(self);
    do {
        packet sent = {.size = (size_t)least(size, PACKET_BYTES_MAX), .kind = kind};
        sent.arrival = time_after(sim->now, pro__sim_transmit(self->object.host, sent.size));
        sent.departure = self->object.host->link_free_at;
        state->last_arrival = sent.arrival =
            sent.arrival > state->last_arrival ? sent.arrival : state->last_arrival;
        pro__sim_queue_append(&state->packets, &sent, sizeof sent);
        size -= sent.size;
    } while (size);
    if (kind != PACKET_RESET && (event_is_scheduled(&state->delivery) || state->is_held_up))
        return;
    state->delivery.fire = deliver;
    pro__sim_events_schedule(&sim->events, &state->delivery,
                             kind == PACKET_RESET ? state->last_arrival
                                                  : next_packet(state)->arrival);
}

void pro__sim_tcp_resume(sim_socket *self) {
    stream_state *state = &self->stream;
    if (state->is_held_up && !event_is_scheduled(&state->delivery))
        schedule_in(
            world_of(self), &state->delivery,
            time_after(world_of(self)->options.latency, pro__sim_latency(self->object.host)));
    state->is_held_up = false;
}

/* A power cut */

/* Nothing is sent again, so what cannot arrive at once is lost. */
static void deliver_last(event *delivery) {
    sim_socket *self = CONTAINER_OF(delivery, sim_socket, stream.delivery);
    stream_state *state = &self->stream;
    packet *next = next_packet(state);
    bool arrives =
        state->peer && !state->peer->stream.is_closed && can_send(self) && hand_over(self, next);
    if (arrives && next->kind == PACKET_RESET)
        pro__sim_stream_break(state->peer, -ECONNRESET);
    pro__sim_queue_drop(&state->packets, sizeof *next);
    if (arrives && (next = next_packet(state)))
        pro__sim_events_schedule(&world_of(self)->events, delivery, next->arrival);
    else
        pro__sim_stream_break(self, 0);
}

/* Such a cut looks for a reply that was sent too early, so every reply must arrive. */
static bool is_cut_at_a_point(const pro_sim *sim) {
    return sim->power_point.chosen && sim->power_point.cut_at == sim->now;
}

void pro__sim_tcp_lose_power(sim_socket *self) {
    stream_state *state = &self->stream;
    pro_sim *sim = world_of(self);
    generator *random = &self->object.host->network_random;
    const packet *first = next_packet(state);
    size_t count = 0;
    if (first && first->arrival >= sim->now) /* otherwise it was held up or lost */
        while (count < state->packets.size / sizeof *first && first[count].departure <= sim->now)
            count++;
    if (count && !is_cut_at_a_point(sim) && one_in(random, 2)) /* the network loses the rest */
        count = (size_t)draw_below(random, count);
    if (!count) {
        pro__sim_stream_break(self, 0);
        return;
    }
    state->packets.size = count * sizeof *first;
    state->is_held_up = false;
    state->delivery.fire = deliver_last;
    pro__sim_events_schedule(&sim->events, &state->delivery, first->arrival);
}

/* Keep-alive */

static pro_time probing_starts(const sim_socket *self) {
    return self->stream.last_heard + self->options[PRO_SOCKET_KEEP_ALIVE_SECONDS] * PRO_SECOND;
}

static void probe(event *due) {
    sim_socket *self = CONTAINER_OF(due, sim_socket, stream.probe);
    stream_state *state = &self->stream;
    if (!self->options[PRO_SOCKET_KEEP_ALIVE_SECONDS] || state->is_closed)
        return;
    if (probing_starts(self) > world_of(self)->now) {
        state->probes = 0;
        pro__sim_tcp_begin_probing(self);
    } else if (!can_send(self) || !can_hear(self)) {
        if (state->probes++ < PROBES_MAX)
            schedule_in(world_of(self), due, PROBE_INTERVAL);
        else
            pro__sim_stream_break(self, -ETIMEDOUT);
    } else if (!state->peer) {
        pro__sim_stream_break(self, -ECONNRESET);
    } else {
        state->probes = 0;
        state->last_heard = world_of(self)->now;
    }
}

void pro__sim_tcp_begin_probing(sim_socket *self) {
    stream_state *state = &self->stream;
    pro_time idle = self->options[PRO_SOCKET_KEEP_ALIVE_SECONDS] * PRO_SECOND;
    if (!idle || !state->is_connected || state->is_broken || state->peer_ended ||
        state->peer_host == self->object.host || event_is_scheduled(&state->probe))
        return;
    /* The probes that were left out would all have been answered. */
    state->last_heard += (world_of(self)->now - state->last_heard) / idle * idle;
    state->probe.fire = probe;
    pro__sim_events_schedule(&world_of(self)->events, &state->probe, probing_starts(self));
}

static void begin_all_probes(sim_socket *self) {
    pro__sim_tcp_begin_probing(self);
    pro__sim_tcp_resume(self); /* a sender that is held up asks for room, and can time out */
}

void pro__sim_connections_begin_probing(pro_sim_host *host) {
    LIST_FOR_EACH (link, &host->sockets) {
        sim_socket *each = CONTAINER_OF(link, sim_socket, link);
        begin_all_probes(each);
        if (each->stream.peer)
            begin_all_probes(each->stream.peer);
    }
}
