/* The inside of a socket, or of one end of a pipe. Its object's class says which role it has. */
#ifndef PROACTOR_SIM_NET_SOCKET_H
#define PROACTOR_SIM_NET_SOCKET_H

#include "os/socket.h"
#include "sim/net/network.h"
#include "sim/net/parcel.h"
#include "sim/net/route.h"

#define SOCKET_OPTION_COUNT (PRO_SOCKET_MULTICAST_LOOP + 1)

typedef struct sim_socket sim_socket;

/* What a stream has put on the network. */
typedef struct packet {
    pro_time departure;
    pro_time arrival;
    size_t size;
    enum {
        PACKET_DATA,
        PACKET_END,
        PACKET_RESET
    } kind;
} packet;

typedef struct stream_state {
    sim_socket *peer; /* NULL once it is gone */
    pro_sim_host *peer_host;
    byte_queue incoming;
    byte_queue outgoing;
    byte_queue packets; /* that divide `outgoing` */
    pro_time last_arrival;
    size_t unacknowledged; /* delivered while nothing could come back */
    uint64_t bytes_read;
    uint64_t bytes_written;
    event delivery; /* or while it connects, the next step of that */
    unsigned retries;
    event probe;
    unsigned probes;
    pro_time last_heard;
    bool is_connecting;
    bool is_connected;
    bool is_held_up; /* the peer has no room for the next packet */
    bool has_ended;  /* its own writing */
    bool peer_ended;
    bool is_broken;    /* by a reset or a timeout */
    bool is_closed;    /* it lives on only to send the rest */
    bool resets;       /* when it is closed */
    bool is_encrypted; /* so its bytes depend on the version of OpenSSL, and stay out of the digest
                        */
} stream_state;

struct sim_socket {
    object object;
    list_link link;       /* in the host's `sockets` */
    list_link bound_link; /* in one of its `bound` */
    list_link queue_link; /* in a listener's `queue` */
    pro_family family;    /* none for a pipe */
    endpoint local;
    endpoint remote;
    pro_address local_name; /* of a Unix socket */
    pro_address remote_name;
    int64_t inode; /* of that name, unless it is abstract */
    int options[SOCKET_OPTION_COUNT];
    bool is_ipv6_only;
    bool shares_port;
    int error;    /* for the next call */
    list parcels; /* that a stream has received */

    list queue; /* of a listener's clients, or of datagrams */
    size_t queued;
    size_t queued_bytes;
    size_t backlog;
    bool has_remote; /* a datagram socket is connected */
    ARRAY(ip_address) groups;
    stream_state stream;
};

extern const object_class pro__sim_stream_class;
extern const object_class pro__sim_listener_class;
extern const object_class pro__sim_datagram_class;

static inline bool is_datagram_socket(const sim_socket *self) {
    return self->object.kind == &pro__sim_datagram_class;
}

static inline bool is_ip(const sim_socket *self) {
    return self->family == PRO_FAMILY_IPV4 || self->family == PRO_FAMILY_IPV6;
}

/* Unix sockets have the port 0. */
static inline list *bound_at_port(pro_sim_host *host, uint16_t port) {
    return &host->bound[port % PORT_LISTS];
}

static inline int take_error(sim_socket *self) {
    int error = self->error;
    self->error = 0;
    return error;
}

/* socket.c */

sim_socket *pro__sim_socket_create(pro_sim_host *host, const object_class *kind, pro_family family);
void pro__sim_socket_free(sim_socket *self);
int pro__sim_socket_set(sim_socket *self, pro_socket_option option, int value);
int pro__sim_socket_get(const sim_socket *self, pro_socket_option option, int *value);
pro_address pro__sim_socket_address(const sim_socket *self, bool of_peer);

/* bind.c */

int pro__sim_bind(sim_socket *self, const pro_address *address);

/* Gives an IP socket the local address from which it reaches `to`, and sets `remote`. */
int pro__sim_bind_towards(sim_socket *self, const pro_address *to);

/* Gives a free port to an IP socket that has none. */
int pro__sim_need_port(sim_socket *self);

/* Where `address` leads from this IP socket. */
int pro__sim_destination(const sim_socket *self, const pro_address *address, endpoint *to);

/* Whether the socket is bound so that it gets what is sent to `to`. */
bool pro__sim_is_bound_to(const sim_socket *self, endpoint to);

/* The socket of that class that gets what `from` sends to `to`, or NULL. */
sim_socket *pro__sim_receiver_at(pro_sim_host *host, const object_class *kind, endpoint from,
                                 endpoint to);

/* The same for a Unix address, with the reason if there is none. */
int pro__sim_receiver_named(pro_sim_host *host, const object_class *kind, const pro_address *name,
                            sim_socket **found);

/* stream.c */

void pro__sim_stream_join(sim_socket *first, sim_socket *second);
int pro__sim_stream_shut_down(sim_socket *self);

/* tcp.c. The packets between two hosts. */

/* Sends the last `size` bytes of `outgoing`, or a packet without data. */
void pro__sim_tcp_send(sim_socket *self, int kind, size_t size);

/* Its peer has read, or gone. */
void pro__sim_tcp_resume(sim_socket *self);

/* Ends the connection at this end. That frees a socket that is closed. */
void pro__sim_stream_break(sim_socket *self, int error);

void pro__sim_tcp_begin_probing(sim_socket *self);

/* Its host has lost its power. It is freed once the packets that had left have arrived. */
void pro__sim_tcp_lose_power(sim_socket *self);

/* connect.c */

int pro__sim_stream_connect(sim_socket *self, const pro_address *address);

/* udp.c */

int pro__sim_set_membership(sim_socket *self, const os_membership *change);

/* datagram.c */

/* As on Linux, later sends fail even if this does. */
int pro__sim_datagram_shut_down(sim_socket *self);

/* Moves those of its queued datagrams to the list. It ignores other kinds of socket. */
void pro__sim_datagram_socket_give_up_parcels(sim_socket *self, list *parcels);

#endif
