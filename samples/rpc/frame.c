#include "frame.h"

#include <stdbool.h>
#include <string.h>

static const uint8_t magic[] = {'R', 'P', 'C', '1'};

/* A big-endian number in the header. */
typedef struct field {
    size_t offset;
    size_t size;
} field;

static const field kind = {4, 2}, method_size = {6, 2}, body_size = {8, 4};
static const field timeout_or_error = {12, 4}, id = {16, 8}, trace = {24, 8};

static uint64_t get(const uint8_t *header, field which) {
    uint64_t value = 0;
    for (size_t i = 0; i < which.size; i++)
        value = value << 8 | header[which.offset + i];
    return value;
}

static void put(uint8_t *header, field which, uint64_t value) {
    for (size_t i = which.size; i--; value >>= 8)
        header[which.offset + i] = (uint8_t)value;
}

rpc_parse_status rpc_parse_frame(const uint8_t *bytes, size_t size, rpc_frame *frame) {
    *frame = (rpc_frame){0};
    if (size < RPC_HEADER_SIZE)
        return RPC_NEEDS_MORE;
    uint64_t name = get(bytes, method_size);
    uint64_t detail = get(bytes, timeout_or_error);
    bool is_call = get(bytes, kind) == RPC_CALL && name && detail && detail <= RPC_TIMEOUT_MAX_MS;
    bool is_reply = get(bytes, kind) == RPC_REPLY && !name && detail <= INT32_MAX;
    if (memcmp(bytes, magic, sizeof magic) != 0 || (!is_call && !is_reply))
        return RPC_MALFORMED;
    if (name > RPC_METHOD_MAX || get(bytes, body_size) > RPC_BODY_MAX)
        return RPC_TOO_LONG;

    *frame = (rpc_frame){.kind = is_call ? RPC_CALL : RPC_REPLY,
                         .id = get(bytes, id),
                         .trace = get(bytes, trace),
                         .timeout_ms = is_call ? (uint32_t)detail : 0,
                         .error = is_call ? 0 : -(int)detail,
                         .method_size = (size_t)name,
                         .body_size = (size_t)get(bytes, body_size)};
    if (size < rpc_frame_size(frame))
        return RPC_NEEDS_MORE;
    frame->method = (const char *)bytes + RPC_HEADER_SIZE;
    frame->body = frame->method + frame->method_size;
    return RPC_COMPLETE;
}

void rpc_encode_frame(uint8_t *bytes, const rpc_frame *frame) {
    memcpy(bytes, magic, sizeof magic);
    put(bytes, kind, frame->kind);
    put(bytes, method_size, frame->method_size);
    put(bytes, body_size, frame->body_size);
    put(bytes, timeout_or_error,
        frame->kind == RPC_CALL ? frame->timeout_ms : 0 - (uint32_t)frame->error);
    put(bytes, id, frame->id);
    put(bytes, trace, frame->trace);
    if (frame->method_size)
        memcpy(bytes + RPC_HEADER_SIZE, frame->method, frame->method_size);
    if (frame->body_size)
        memcpy(bytes + RPC_HEADER_SIZE + frame->method_size, frame->body, frame->body_size);
}
