/* A fuzz target for the parser. docs/rpc.md has the command that runs it under libFuzzer. */
#include "fuzz.h"

#include "rpc/frame.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static void insist(bool holds) {
    if (!holds)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static uint8_t encoded[RPC_FRAME_MAX];
    for (;;) {
        rpc_frame frame;
        rpc_verdict early = rpc_parse_frame(bytes, size / 2, &frame);
        rpc_verdict verdict = rpc_parse_frame(bytes, size, &frame);
        size_t needed = rpc_frame_size(&frame);
        /* How the stream is split into reads must not change the answer. */
        insist(early == RPC_NEEDS_MORE || early == verdict);
        insist(needed <= RPC_FRAME_MAX && (verdict == RPC_NEEDS_MORE) == (needed > size));
        if (verdict != RPC_COMPLETE)
            return 0;
        rpc_encode_frame(encoded, &frame);
        insist(frame.error <= 0 && memcmp(encoded, bytes, needed) == 0);
        bytes += needed;
        size -= needed;
    }
}
