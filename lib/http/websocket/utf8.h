/* Checking UTF-8 (RFC 3629) that arrives in pieces. */
#ifndef PROACTOR_HTTP_WEBSOCKET_UTF8_H
#define PROACTOR_HTTP_WEBSOCKET_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed one is between characters. */
typedef struct utf8_state {
    uint8_t missing; /* bytes of the current character */
    uint8_t lowest;  /* the range of the next of those */
    uint8_t highest;
} utf8_state;

/* False at the first byte that no valid text could have there. */
bool pro__utf8_continue(utf8_state *state, const char *data, size_t size);

static inline bool utf8_is_valid(const char *data, size_t size) {
    utf8_state state = {0};
    return pro__utf8_continue(&state, data, size) && !state.missing;
}

#endif
