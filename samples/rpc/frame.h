/* The wire format, as pure functions. docs/rpc.md has its layout. */
#ifndef RPC_FRAME_H
#define RPC_FRAME_H

#include <stddef.h>
#include <stdint.h>

enum {
    RPC_HEADER_SIZE = 32,
    RPC_METHOD_MAX = 64,
    RPC_BODY_MAX = 1 << 20,
    RPC_FRAME_MAX = RPC_HEADER_SIZE + RPC_METHOD_MAX + RPC_BODY_MAX,
    RPC_TIMEOUT_MAX_MS = 3600 * 1000
};

typedef enum rpc_kind {
    RPC_CALL = 1,
    RPC_REPLY
} rpc_kind;

typedef struct rpc_frame {
    rpc_kind kind;
    uint64_t id;
    uint64_t trace;
    uint32_t timeout_ms; /* of a call: at least 1 */
    int error;           /* of a reply: 0 or negative */
    const char *method;  /* of a call: not empty, and not terminated */
    size_t method_size;
    const void *body;
    size_t body_size;
} rpc_frame;

typedef enum rpc_parse_status {
    RPC_COMPLETE,
    RPC_NEEDS_MORE,
    RPC_MALFORMED,
    RPC_TOO_LONG
} rpc_parse_status;

static inline size_t rpc_frame_size(const rpc_frame *frame) {
    return RPC_HEADER_SIZE + frame->method_size + frame->body_size;
}

/* Parses the frame at the start of `bytes`; `frame` then points into them. The header alone decides
 * whether a frame is valid. After RPC_NEEDS_MORE, rpc_frame_size gives the number of bytes needed.
 */
rpc_parse_status rpc_parse_frame(const uint8_t *bytes, size_t size, rpc_frame *frame);

/* Writes the rpc_frame_size bytes of a valid frame. */
void rpc_encode_frame(uint8_t *bytes, const rpc_frame *frame);

#endif
