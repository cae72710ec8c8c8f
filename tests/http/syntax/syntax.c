#include "support/fuzz.h"
#include "support/test.h"

#include "date.h"
#include "syntax.h"

BARE_TEST(date, is_that_of_the_calendar) {
    const struct {
        int64_t seconds;
        const char *date;
    } cases[] = {{INT64_MIN / PRO_SECOND, "Tue, 21 Sep 1677 00:12:44 GMT"},
                 {-1, "Wed, 31 Dec 1969 23:59:59 GMT"},
                 {784111777, "Sun, 06 Nov 1994 08:49:37 GMT"},
                 {951868799, "Tue, 29 Feb 2000 23:59:59 GMT"},
                 {4107542400, "Mon, 01 Mar 2100 00:00:00 GMT"},
                 {INT64_MAX / PRO_SECOND, "Fri, 11 Apr 2262 23:47:16 GMT"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char date[DATE_TEXT_SIZE];
        pro__http_date_format(date, DATE_HTTP, cases[i].seconds);
        CHECK_TEXT(date, cases[i].date);
    }
}

BARE_TEST(syntax, bears_mutated_input) {
    static const char *const seeds[] = {"2;x=y\r\nab\r\nA\r\n0123456789\r\n0\r\nT: 1\r\n\r\nGET",
                                        "b=1&a=%41+%4&a",
                                        "b; a = \"1\" ;a=2",
                                        "x, A\t,,a b",
                                        "[::ffff:1.2.3.4]:80",
                                        "GET /x/{a}/{b...}\n/x/1/../2/%33/4"};
    static const char alphabet[] = "/.%2aA0-,;=&{} \t\r\n:\"?\xFF";
    for (int round = 0; round < 20000; round++) {
        uint8_t input[64];
        const char *seed = seeds[test_random(COUNT_OF(seeds))];
        uint32_t size = (uint32_t)strlen(seed);
        memcpy(input, seed, size + 1);
        for (uint32_t changes = test_random(3); changes; changes--)
            input[test_random(size)] = (uint8_t)alphabet[test_random(sizeof alphabet)];
        CHECK_EQ(LLVMFuzzerTestOneInput(input, size), 0);
    }
}
