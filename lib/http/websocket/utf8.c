#include "utf8.h"

#include <string.h>

static bool is_ascii_word(const char *data) {
    uint64_t word;
    memcpy(&word, data, sizeof word);
    return !(word & UINT64_C(0x8080808080808080));
}

/* The narrower ranges rule out overlong forms, surrogates and what lies past U+10FFFF. */
static utf8_state after_first_byte(uint8_t byte) {
    if (byte < 0xE0)
        return (utf8_state){1, 0x80, 0xBF};
    if (byte < 0xF0)
        return (utf8_state){2, byte == 0xE0 ? 0xA0 : 0x80, byte == 0xED ? 0x9F : 0xBF};
    return (utf8_state){3, byte == 0xF0 ? 0x90 : 0x80, byte == 0xF4 ? 0x8F : 0xBF};
}

bool pro__utf8_continue(utf8_state *state, const char *data, size_t size) {
    utf8_state now = *state;
    for (size_t i = 0; i < size;) {
        if (!now.missing && size - i >= sizeof(uint64_t) && is_ascii_word(data + i)) {
            i += sizeof(uint64_t);
            continue;
        }
        uint8_t byte = (uint8_t)data[i++];
        if (now.missing) {
            if (byte < now.lowest || byte > now.highest)
                return false;
            now = (utf8_state){(uint8_t)(now.missing - 1), 0x80, 0xBF};
        } else if (byte >= 0x80) {
            if (byte < 0xC2 || byte > 0xF4)
                return false;
            now = after_first_byte(byte);
        }
    }
    *state = now;
    return true;
}
