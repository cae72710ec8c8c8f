#include "peer.h"
#include "support/fuzz.h"
#include "websocket/utf8.h"

BARE_TEST(parsers, hold_up_under_damaged_frames) {
    static const int kinds[] = {TEXT, BINARY, PING, PONG, TEXT_BEGINS, MORE, LAST, CLOSE};
    static const char text[] = "\x03\xE8 caf\xC3\xA9 \xF0\x9F\x98\x80 and plain text";
    uint8_t bytes[256];
    for (int round = 0; round < 300; round++) {
        pro_iovec wire = {bytes, 0};
        for (int i = 0; i < 5; i++) {
            int kind = kinds[test_random(COUNT_OF(kinds))];
            add_frame(&wire, kind, text + (kind == CLOSE ? 0 : 2), test_random(sizeof text - 2));
        }
        if (test_random(2))
            bytes[test_random((uint32_t)wire.size)] ^= (uint8_t)(1 << test_random(8));
        LLVMFuzzerTestOneInput(bytes, wire.size);
    }
}

/* There are as many valid strings of a length as there are characters of it. */
BARE_TEST(utf8, accepts_exactly_the_characters_of_unicode) {
    unsigned counts[5] = {0};
    for (unsigned first = 0x80; first <= 0xFF; first++) {
        for (unsigned second = 0; second <= 0xFF; second++) {
            const char text[] = {(char)first, (char)second, '\x80', '\xBF'};
            for (size_t size = 1; size <= 4; size++)
                counts[size] += utf8_is_valid(text, size);
        }
    }
    CHECK_EQ(counts[1], 0);
    CHECK_EQ(counts[2], 0x800 - 0x80);
    CHECK_EQ(counts[3] * 64, 0x10000 - 0x800 - 0x800);
    CHECK_EQ(counts[4] * 64 * 64, 0x110000 - 0x10000);
}
