/* A datagram, on its way or in a socket's queue. */
#ifndef PROACTOR_SIM_NET_DATAGRAM_H
#define PROACTOR_SIM_NET_DATAGRAM_H

#include "sim/net/socket.h"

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

static inline datagram *copy_datagram(const datagram *model, const char *data) {
    datagram *copy = pro__sim_allocate(sizeof *copy + model->size);
    *copy = *model;
    memcpy(copy->data, data, model->size);
    return copy;
}

/* datagram.c. Gives the socket a copy, unless it is full. */
void pro__sim_datagram_enqueue(sim_socket *self, const datagram *model, const char *data);

/* udp.c. `address` is NULL for the socket's peer. */
int pro__sim_send_udp(sim_socket *self, const os_call *call, const pro_address *address,
                      const char *data, size_t size);

#endif
