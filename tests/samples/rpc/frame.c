/* The frame parser. */
#include "support/fuzz.h"
#include "support/test.h"

#include "rpc/frame.h"

#include <stdlib.h>

/* A call and its reply, spelled out from the documented layout. */
static const uint8_t exchange[] = "RPC1\0\1\0\4\0\0\0\2\0\0\x13\x88"
                                  "\1\2\3\4\5\6\7\x08\0\0\0\0\0\0\0\x2a"
                                  "echohi"
                                  "RPC1\0\2\0\0\0\0\0\0\0\0\x03\xe8"
                                  "\1\2\3\4\5\6\7\x08\0\0\0\0\0\0\0\x2a";
enum {
    CALL_SIZE = RPC_HEADER_SIZE + 6
};

BARE_TEST(frame, has_the_documented_layout_and_waits_for_its_last_byte) {
    rpc_frame frame;
    for (size_t size = 0; size < CALL_SIZE; size++) {
        CHECK_EQ(rpc_parse_frame(exchange, size, &frame), RPC_NEEDS_MORE);
        CHECK_EQ(rpc_frame_size(&frame), size < RPC_HEADER_SIZE ? RPC_HEADER_SIZE : CALL_SIZE);
    }
    CHECK_EQ(rpc_parse_frame(exchange, sizeof exchange, &frame), RPC_COMPLETE);
    CHECK(frame.kind == RPC_CALL && frame.id == 0x0102030405060708 && frame.trace == 42);
    CHECK(frame.timeout_ms == 5000 && frame.method_size == 4 && frame.body_size == 2);
    CHECK_MEMORY(frame.method, "echo", 4);
    CHECK_MEMORY(frame.body, "hi", 2);
    CHECK_EQ(rpc_parse_frame(exchange + CALL_SIZE, RPC_HEADER_SIZE, &frame), RPC_COMPLETE);
    CHECK(frame.kind == RPC_REPLY && frame.error == -1000 && !frame.body_size);
}

BARE_TEST(frame, is_judged_by_its_header_alone) {
    static const struct {
        size_t offset;
        uint8_t bytes[4];
        rpc_parse_status verdict;
    } changes[] = {{0, {'G', 'E', 'T', ' '}, RPC_MALFORMED},
                   {4, {0, 3, 0, 4}, RPC_MALFORMED},
                   {4, {0, 2, 0, 4}, RPC_MALFORMED},
                   {4, {0, 1, 0, 0}, RPC_MALFORMED},
                   {4, {0, 1, 0, 64}, RPC_NEEDS_MORE},
                   {4, {0, 1, 0, 65}, RPC_TOO_LONG},
                   {8, {0, 0x10, 0, 0}, RPC_NEEDS_MORE},
                   {8, {0, 0x10, 0, 1}, RPC_TOO_LONG},
                   {8, {255, 255, 255, 255}, RPC_TOO_LONG},
                   {12, {0, 0, 0, 0}, RPC_MALFORMED},
                   {12, {0, 0x36, 0xee, 0x80}, RPC_NEEDS_MORE},
                   {12, {0, 0x36, 0xee, 0x81}, RPC_MALFORMED}};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        uint8_t header[RPC_HEADER_SIZE];
        memcpy(header, exchange, sizeof header);
        memcpy(header + changes[i].offset, changes[i].bytes, 4);
        rpc_frame frame;
        CHECK_EQ(rpc_parse_frame(header, sizeof header, &frame), changes[i].verdict);
    }
}

BARE_TEST(frame, keeps_its_promises_on_damaged_streams) {
    for (int round = 0; round < 20000; round++) {
        size_t size = round % 2 ? sizeof exchange - 1 : 1 + test_random(sizeof exchange);
        uint8_t *bytes = malloc(size); /* exactly, for the sanitizers */
        CHECK(bytes);
        memcpy(bytes, exchange, size);
        for (uint32_t flips = test_random(3); flips; flips--)
            bytes[test_random((uint32_t)size)] ^= (uint8_t)(1 << test_random(8));
        LLVMFuzzerTestOneInput(bytes, size);
        free(bytes);
    }
}
