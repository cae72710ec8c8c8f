/* Descriptors on their way over a Unix socket. */
#ifndef PROACTOR_SIM_NET_PARCEL_H
#define PROACTOR_SIM_NET_PARCEL_H

#include "sim/host/process.h"

typedef struct parcel {
    list_link link;
    uint64_t start; /* in a stream, the bytes that it goes with */
    uint64_t end;
    size_t count;
    object *objects[];
} parcel;

/* NULL for a call without ancillary data. */
static inline os_control *control_of(const os_call *call) {
    const os_message *message = call->code > CALL_WRITE ? call->data : NULL;
    return message ? message->control : NULL;
}

/* NULL if the write passes no descriptor. */
parcel *pro__sim_parcel_pack(const pro_sim_host *host, const os_call *write);

/* Gives a read that has succeeded the descriptors, or none if `self` is NULL, and frees it. */
void pro__sim_parcel_unpack(parcel *self, const pro_sim_host *host, const os_call *read);

void pro__sim_parcel_free(parcel *self);

#endif
