/* The numbers of RFC 6455. */
#ifndef PROACTOR_HTTP_WEBSOCKET_WIRE_H
#define PROACTOR_HTTP_WEBSOCKET_WIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    OPCODE_CONTINUATION = 0,
    OPCODE_TEXT = 1,
    OPCODE_BINARY = 2,
    OPCODE_CLOSE = 8, /* the first of the control frames */
    OPCODE_PING = 9,
    OPCODE_PONG = 10
};

enum {
    CLOSE_NORMAL = 1000,
    CLOSE_GOING_AWAY = 1001,
    CLOSE_PROTOCOL_ERROR = 1002,
    CLOSE_NO_CODE = 1005,  /* never sent */
    CLOSE_ABNORMAL = 1006, /* never sent */
    CLOSE_BAD_TEXT = 1007,
    CLOSE_POLICY = 1008,
    CLOSE_TOO_BIG = 1009,
    CLOSE_INTERNAL_ERROR = 1011
};

enum {
    CONTROL_SIZE_MAX = 125,
    CLOSE_CODE_SIZE = 2,
    HEADER_SIZE_MAX = 10, /* without the mask, which only a client's frames have */
    MASK_SIZE = 4
};

static inline bool may_send_close_code(int64_t code) {
    return (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) ||
           (code >= 3000 && code <= 4999);
}

static inline size_t header_size_for(uint64_t size) {
    return size < 126 ? 2 : size <= UINT16_MAX ? 4 : HEADER_SIZE_MAX;
}

#endif
