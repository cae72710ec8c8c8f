/* Inputs for the fuzz target: one of each form, and those that have failed it. */
#include "support/fuzz.h"
#include "support/test.h"

static void feed(const char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++)
        for (size_t size = 0; size <= strlen(texts[i]); size++)
            CHECK_EQ(LLVMFuzzerTestOneInput((const uint8_t *)texts[i], size), 0);
}

BARE_TEST(address, each_form_may_be_cut_anywhere) {
    static const char *const texts[] = {"192.0.2.1:655359", "[2001:db8::7%99999]:443",
                                        "::ffff:192.0.2.1", "unix:@a b/c:80",
                                        "localhost:080",    "a-b.example.:1"};
    feed(texts, COUNT_OF(texts));
}

BARE_TEST(address, a_hexadecimal_number_is_no_host_name) {
    static const char *const texts[] = {"0xf", "0X7f000001:80", "127.0.0.0x1.", "0xfg.example"};
    feed(texts, COUNT_OF(texts));
}

BARE_TEST(address, a_port_is_no_part_of_a_zone) {
    static const char *const texts[] = {"0::%lo:65535", "[::1%lo:1]:2"};
    feed(texts, COUNT_OF(texts));
}
