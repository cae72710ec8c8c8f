/* Many calls at once over one connection. */
#ifndef RPC_CLIENT_H
#define RPC_CLIENT_H

#include "transport.h"

typedef struct rpc_client rpc_client;

/* The caller keeps its reference to `socket`. An idle client does not keep the loop running. */
int rpc_client_open(pro_handle *socket, rpc_client **client);

/* Closes the connection and frees the client; pending calls fail with PRO_ECLOSED. Takes NULL. */
void rpc_client_close(rpc_client *client);

typedef struct rpc_request {
    const char *method;
    const void *body;
    size_t body_size;
    pro_time timeout; /* up to an hour */
    uint64_t trace;
} rpc_request;

/* Copies and sends the request. The future settles with an rpc_body, the method's error, or:
 *   PRO_ETIMEDOUT            there was no reply in time
 *   RPC_EOVERLOAD            either end had too much to do, and the method did not run
 *   RPC_ELOST                the connection broke, so it may have; later calls fail the same way
 *   RPC_EPROTOCOL            the same, because the server sent something other than a reply
 *   PRO_EINVAL, PRO_ETOOLONG the request does not make a valid frame */
pro_future *rpc_call(rpc_client *client, const rpc_request *request);

#endif
