/* What holds for any bytes that are parsed as a stream of frames. */
#include "support/fuzz.h"

#include "rpc/frame.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static uint8_t encoded[RPC_FRAME_MAX];
    for (;;) {
        rpc_frame frame;
        rpc_parse_status early = rpc_parse_frame(bytes, size / 2, &frame);
        rpc_parse_status verdict = rpc_parse_frame(bytes, size, &frame);
        size_t needed = rpc_frame_size(&frame);
        /* How the stream is split into reads must not change the answer. */
        REQUIRE(early == RPC_NEEDS_MORE || early == verdict);
        REQUIRE(needed <= RPC_FRAME_MAX && (verdict == RPC_NEEDS_MORE) == (needed > size));
        if (verdict != RPC_COMPLETE)
            return 0;
        rpc_encode_frame(encoded, &frame);
        REQUIRE(frame.error <= 0 && memcmp(encoded, bytes, needed) == 0);
        bytes += needed;
        size -= needed;
    }
}
