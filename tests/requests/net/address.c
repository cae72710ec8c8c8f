/* Parsing and printing addresses. Nothing here opens a socket. */
#include "support/common.h"

static pro_address parsed(const char *text) {
    pro_address address;
    CHECK_OK(pro_address_parse(&address, text));
    return address;
}

static void check_prints(pro_address address, const char *expected) {
    char text[PRO_ADDRESS_TEXT_SIZE];
    CHECK(pro_address_format(&address, text) == text);
    CHECK_TEXT(text, expected);
}

BARE_TEST(address, prints_what_it_parsed) {
    static const struct {
        const char *text;
        pro_family family;
        uint16_t port;
    } cases[] = {
        {"192.0.2.1:80", PRO_FAMILY_IPV4, 80},   {"0.0.0.0:0", PRO_FAMILY_IPV4, 0},
        {"[::1]:65535", PRO_FAMILY_IPV6, 65535}, {"[2001:db8::7]:443", PRO_FAMILY_IPV6, 443},
        {"unix:/a b/c:80", PRO_FAMILY_UNIX, 0},  {"unix:relative", PRO_FAMILY_UNIX, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        pro_address address = parsed(cases[i].text);
        CHECK_EQ(pro_address_family(&address), cases[i].family);
        CHECK_EQ(pro_address_port(&address), cases[i].port);
        check_prints(address, cases[i].text);
    }
    check_prints(parsed("localhost:8"), "127.0.0.1:8");
}

BARE_TEST(address, anything_else_is_refused) {
    static const char *const texts[] = {
        "",
        ":",
        ":80",
        "80",
        "127.0.0.1",
        "127.0.0.1:",
        "127.0.0.1:65536",
        "127.0.0.1:-1",
        "127.0.0.1:+1",
        "127.0.0.1: 1",
        "127.0.0.1:1 ",
        "127.0.0.1:0x10",
        "127.1:80",
        "127.0.0.1:18446744073709551696",
        "256.0.0.1:80",
        "::1:80",
        "[::1]",
        "[::1]80",
        "[::1:80",
        "[]:80",
        "[127.0.0.1]:80",
        "[::1%]:80",
        "[fe80::1%no-such-link]:80",
        "example.org:80",
        "unix:",
    };
    pro_address address;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (pro_address_parse(&address, texts[i]) != PRO_EADDRESS)
            FAIL("\"%s\" did not give PRO_EADDRESS", texts[i]);
    CHECK(pro_address_parse(&address, NULL) < 0);
}

BARE_TEST(address, a_path_of_any_length_is_kept_whole_or_refused) {
    char text[300] = "unix:";
    int error = 0;
    for (size_t length = strlen(text); length < sizeof text - 1; length++) {
        text[length] = 'p';
        pro_address address;
        error = pro_address_parse(&address, text);
        if (error)
            CHECK_GE(length, 100);
        else
            check_prints(address, text);
    }
    CHECK_ERROR(error, PRO_ENAMETOOLONG);
}

BARE_TEST(address, an_overlong_host_is_refused) {
    char text[400] = "[";
    memset(text + 1, '1', 300);
    memcpy(text + 301, "]:80", sizeof "]:80");
    pro_address address;
    CHECK_ERROR(pro_address_parse(&address, text), PRO_EADDRESS);
    CHECK_ERROR(pro_address_parse(&address, text + 1), PRO_EADDRESS);
}

BARE_TEST(address, only_ip_addresses_take_a_port) {
    pro_address addresses[] = {
        parsed("127.0.0.1:1"), parsed("[::1]:1"), parsed("unix:abc"), {.size = 0}};
    const char *expected[] = {"127.0.0.1:258", "[::1]:258", "unix:abc", ""};
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        pro_address_set_port(&addresses[i], 258);
        check_prints(addresses[i], expected[i]);
    }
    CHECK_EQ(pro_address_family(&addresses[3]), PRO_FAMILY_NONE);
}
