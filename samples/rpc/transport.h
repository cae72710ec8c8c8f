/* Sends and receives frames, for both the client and the server. */
#ifndef RPC_TRANSPORT_H
#define RPC_TRANSPORT_H

#include "frame.h"

#include <proactor/proactor.h>

enum {
    RPC_CALLS_MAX = 256 /* at once on one connection */
};

/* The protocol's own errors. A reply can also carry a PRO_E*, since those are the same on every
 * platform. */
enum {
    RPC_EMETHOD = -1000,
    RPC_EOVERLOAD = -1001,
    RPC_ELOST = -1002,
    RPC_EPROTOCOL = -1003
};

const char *rpc_strerror(int error);

/* A result whose `pointer` owns a copy of `bytes` bytes and a NUL, or PRO_ENOMEM. Any thread. */
pro_result rpc_body(const void *data, size_t size);

typedef struct rpc_transport {
    pro_reader *reader;
    pro_writer *writer; /* takes a frame whole or not at all, so a deadline never cuts one */
} rpc_transport;

/* Close it even if opening failed. */
int rpc_transport_open(rpc_transport *transport, pro_handle *socket);
void rpc_transport_close(rpc_transport *transport);

/* In a fiber, waits for the next frame, which must be of `kind`. It points into `*storage`, which
 * has a NUL after the body and which the caller frees, whatever the outcome. */
int rpc_receive(rpc_transport *transport, rpc_kind kind, rpc_frame *frame, uint8_t **storage);

/* In a fiber, waits until the writer has accepted the frame. */
int rpc_send(rpc_transport *transport, const rpc_frame *frame);

#endif
