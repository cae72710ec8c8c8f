#include "transport.h"

#include <stdlib.h>
#include <string.h>

#define BODY_TIMEOUT (30 * PRO_SECOND) /* a peer that stalls after a header holds memory */

const char *rpc_strerror(int error) {
    switch (error) {
    case RPC_EMETHOD:
        return "no such method";
    case RPC_EOVERLOAD:
        return "overloaded; the call did not run";
    case RPC_ELOST:
        return "the connection was lost";
    case RPC_EPROTOCOL:
        return "the peer does not speak this protocol";
    default:
        return pro_strerror(error);
    }
}

pro_result rpc_body(const void *data, size_t size) {
    char *copy = calloc(1, size + 1);
    if (!copy)
        return pro_result_of_error(PRO_ENOMEM);
    if (size)
        memcpy(copy, data, size);
    pro_result result = pro_result_of_pointer(copy, free);
    result.bytes = size;
    return result;
}

int rpc_transport_open(rpc_transport *transport, pro_handle *socket) {
    *transport = (rpc_transport){0};
    int error = pro_reader_create(socket, &transport->reader);
    return error ? error : pro_writer_create(socket, RPC_FRAME_MAX, &transport->writer);
}

void rpc_transport_close(rpc_transport *transport) {
    pro_reader_destroy(transport->reader);
    pro_writer_destroy(transport->writer);
    *transport = (rpc_transport){0};
}

int rpc_receive(rpc_transport *transport, rpc_kind kind, rpc_frame *frame, uint8_t **storage) {
    *storage = NULL;
    uint8_t header[RPC_HEADER_SIZE];
    int error = pro_await(pro_reader_read_exactly(transport->reader, header, sizeof header)).error;
    if (error)
        return error;
    rpc_parse_status status = rpc_parse_frame(header, sizeof header, frame);
    if (status == RPC_TOO_LONG)
        return PRO_ETOOLONG;
    if (status == RPC_MALFORMED || frame->kind != kind)
        return RPC_EPROTOCOL;

    size_t size = rpc_frame_size(frame);
    uint8_t *bytes = *storage = malloc(size + 1);
    if (!bytes)
        return PRO_ENOMEM;
    memcpy(bytes, header, sizeof header);
    bytes[size] = '\0';
    pro_request rest =
        pro_reader_read_exactly(transport->reader, bytes + sizeof header, size - sizeof header);
    if (status == RPC_NEEDS_MORE)
        error = pro_await(pro_timeout(rest, BODY_TIMEOUT)).error;
    rpc_parse_frame(bytes, size, frame);
    return error;
}

int rpc_send(rpc_transport *transport, const rpc_frame *frame) {
    uint8_t *bytes = malloc(rpc_frame_size(frame));
    if (!bytes)
        return PRO_ENOMEM;
    rpc_encode_frame(bytes, frame);
    int error = pro_await(pro_writer_write(transport->writer, bytes, rpc_frame_size(frame))).error;
    free(bytes);
    return error;
}
