#include "support/fuzz.h"
#include "support/test.h"

static void check_mutations(const char *seed, uint32_t size, uint8_t with_preface) {
    for (int round = 0; round < 400; round++) {
        uint8_t input[256] = {(uint8_t)(test_random(128) * 2 + with_preface)};
        memcpy(input + 1, seed, size);
        for (uint32_t changes = test_random(3); changes; changes--)
            input[1 + test_random(size)] ^= (uint8_t)(1 << test_random(8));
        CHECK_EQ(LLVMFuzzerTestOneInput(input, 1 + size), 0);
    }
}

BARE_TEST(connection, bears_mutated_requests) {
    static const char requests[] =
        "POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n"
        "PUT /a?a=%41 HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nab"
        "GET / HTTP/1.1\r\nHost: a\r\nCookie: a=1\r\n\r\n";
    check_mutations(requests, sizeof requests - 1, 0);
}

BARE_TEST(connection, bears_mutated_frames) {
    static const char frames[] = "\0\0\6\1\5\0\0\0\1\x82\x86\x84\x41\1a" /* GET / */
                                 "\0\0\6\1\4\0\0\0\3\x83\x86\x84\x41\1a" /* POST / */
                                 "\0\0\6\1\5\0\0\0\5\x82\x86\x85\x41\1a" /* GET /index.html */
                                 "\0\0\4\10\0\0\0\0\0\0\1\0\0"           /* WINDOW_UPDATE */
                                 "\0\0\2\0\1\0\0\0\3ab"                  /* DATA */
                                 "\0\0\4\3\0\0\0\0\5\0\0\0\10";          /* RST_STREAM */
    check_mutations(frames, sizeof frames - 1, 1);
}
