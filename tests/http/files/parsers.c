/* The pure parts of the file handler. tests/tools/serve/serve_nginx.sh has the cases in which nginx
 * is the reference. */
#include "support/test.h"

#include "date.h"
#include "files/coding.h"
#include "files/condition.h"
#include "files/media_types.h"
#include "files/text.h"
#include "support/fuzz.h"

#define WHEN "Sun, 06 Nov 1994 08:49:37 GMT"

static char *copy_of(const char *string) {
    return memcpy(test_alloc(strlen(string) + 1), string, strlen(string) + 1);
}

static int status_with(const char *headers) {
    static const file_version file = {.size = 10, .modified = 784111777, .tag = "\"a\""};
    conditions given = {.file = &file};
    for (char *line = strtok(copy_of(headers), "\r\n"); line; line = strtok(NULL, "\r\n")) {
        char *colon = strchr(line, ':');
        CHECK(colon);
        *colon++ = '\0';
        pro__http_conditions_add(&given, line, colon + strspn(colon, " "));
    }
    byte_range part;
    return pro__http_conditions_status(&given, &part);
}

BARE_TEST(conditions, follow_the_rfc_where_nginx_does_not) {
    CHECK_EQ(status_with("If-Modified-Since: " WHEN), 304);
    CHECK_EQ(status_with("If-None-Match: \"a\"\r\nIf-Modified-Since: never"), 304);
    CHECK_EQ(status_with("If-Unmodified-Since: never"), 200);
    CHECK_EQ(status_with("If-Match: \"a\"\r\nIf-Unmodified-Since: Sun Nov  6 08:49:36 1994"), 200);
    CHECK_EQ(status_with("If-Unmodified-Since: Sun Nov  6 08:49:36 1994"), 412);
}

BARE_TEST(conditions, join_a_list_from_several_lines) {
    CHECK_EQ(status_with("If-None-Match: \"b\"\r\nIf-None-Match: \"c\""), 200);
    CHECK_EQ(status_with("If-None-Match: \"a\"\r\nIf-None-Match: \"c\""), 304);
    CHECK_EQ(status_with("If-None-Match:\r\nHost: a\r\nIf-None-Match: \"c\", W/\"a\""), 304);
    CHECK_EQ(status_with("If-None-Match: \"b\"\r\nIf-Match: \"a\"\r\nIf-None-Match: \"c\""), 200);
    CHECK_EQ(status_with("If-Match: \"b\"\r\nIf-Match: \"c\"\r\nIf-Match: \"a\""), 200);
    CHECK_EQ(status_with("If-Match: \"b\"\r\nReferer: \"a\"\r\nIf-Match: \"c\""), 412);
    CHECK_EQ(status_with("If-Match: *\r\nIf-Match: \"c\""), 412);
}

BARE_TEST(conditions, ignore_a_date_that_repeats) {
    CHECK_EQ(status_with("If-Modified-Since: " WHEN "\r\nIf-Modified-Since: " WHEN), 200);
    CHECK_EQ(status_with("If-Unmodified-Since: Sun Nov  6 08:49:36 1994\r\n"
                         "If-Unmodified-Since: Sun Nov  6 08:49:36 1994"),
             200);
}

BARE_TEST(range, passes_over_empty_elements) {
    byte_range part;
    CHECK_EQ(pro__http_range_select("bytes=, 2-3 ,,", 10, &part), 206);
    CHECK(part.offset == 2 && part.size == 2);
    CHECK_EQ(pro__http_range_select("bytes=,", 10, &part), 416);
}

BARE_TEST(range, takes_numbers_of_any_length) {
    byte_range part;
    CHECK_EQ(pro__http_range_select("bytes=4-18446744073709551617", 10, &part), 206);
    CHECK(part.offset == 4 && part.size == 6);
    CHECK_EQ(pro__http_range_select("bytes=-99999999999999999999999", 10, &part), 206);
    CHECK(part.offset == 0 && part.size == 10);
    CHECK_EQ(pro__http_range_select("bytes=18446744073709551617-", 10, &part), 416);
    CHECK_EQ(pro__http_range_select("bytes=9223372036854775806-", INT64_MAX, &part), 206);
    CHECK(part.offset == INT64_MAX - 1 && part.size == 1);
}

static coding chosen_for(const char *list, unsigned available) {
    accepted_codings accepted = {0};
    pro__http_codings_add(&accepted, list);
    return pro__http_codings_choose(&accepted, available);
}

BARE_TEST(codings, are_chosen_by_weight) {
    const unsigned all = (1U << CODING_COUNT) - 1;
    CHECK_EQ(chosen_for("gzip, deflate, br, zstd", all), CODING_BROTLI);
    CHECK_EQ(chosen_for("gzip, br", all & ~(1U << CODING_BROTLI)), CODING_GZIP);
    CHECK_EQ(chosen_for("br ; Q=0.899,x-gzip;q=0.9", all), CODING_GZIP);
    CHECK_EQ(chosen_for("*", all), CODING_BROTLI);
    CHECK_EQ(chosen_for("*, br;q=0", all), CODING_GZIP);
    CHECK_EQ(chosen_for("gzip;q=0.001", all), CODING_GZIP);
    static const char *const plain[] = {"",        "gzip;q=0.000",   "identity, gzip;q=0.5",
                                        "*;q=0",   "gzipped, brief", "gzip;q=2",
                                        "gzip;q=", "gzip, gzip;q=0", "br;level=1"};
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        CHECK_EQ(chosen_for(plain[i], all), CODING_IDENTITY);
}

BARE_TEST(dates, are_those_of_the_calendar) {
    static const struct {
        int64_t seconds;
        const char *text;
    } known[] = {{0, "Thu, 01 Jan 1970 00:00:00 GMT"},
                 {-1, "Wed, 31 Dec 1969 23:59:59 GMT"},
                 {951782400, "Tue, 29 Feb 2000 00:00:00 GMT"},
                 {4107542400, "Mon, 01 Mar 2100 00:00:00 GMT"},
                 {-62135596800, "Mon, 01 Jan 0001 00:00:00 GMT"},
                 {253402300799, "Fri, 31 Dec 9999 23:59:59 GMT"}};
    char date[DATE_TEXT_SIZE];
    int64_t seconds;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        CHECK_TEXT(pro__http_date_format(date, DATE_HTTP, known[i].seconds), known[i].text);
        CHECK(pro__http_date_parse(known[i].text, &seconds));
        CHECK_EQ(seconds, known[i].seconds);
    }
    CHECK_TEXT(pro__http_date_format(date, DATE_HTTP, INT64_MAX), "");
    CHECK_TEXT(pro__http_date_format(date, DATE_HTTP, INT64_MIN), "");
    CHECK(!pro__http_date_parse("Thu, 01 Jan 1970 24:00:00 GMT", &seconds));
    CHECK(!pro__http_date_parse(WHEN "; length=10", &seconds));
}

BARE_TEST(media_types, are_read_from_lines) {
    static const char *const expected[][2] = {{"a.ONE", "text/x-a; charset=utf-8"},
                                              {"a.two", "image/x-b"},
                                              {"a.js", "text/javascript; charset=utf-8"},
                                              {"a.tar.gz", "application/gzip"},
                                              {"a.html", "text/html"},
                                              {"a.png", "image/png"},
                                              {"a.note", "application/octet-stream"},
                                              {"a.png/b", "application/octet-stream"}};
    char *lines = copy_of("# png\r\ntext/x-a\tone two # note\r\n\nimage/a;b png\ntext/none\n"
                          "application/javascript js\n  image/x-b two");
    media_types types;
    size_t bad_line;
    CHECK_OK(pro__http_media_types_init(&types, test_allocator(), lines, &bad_line));
    CHECK_EQ(bad_line, 4);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        char type[CONTENT_TYPE_SIZE];
        pro__http_media_types_find(&types, expected[i][0], type);
        CHECK_TEXT(type, expected[i][1]);
    }
    pro__http_media_types_free(&types, test_allocator());
}

BARE_TEST(text, keeps_only_harmless_utf8_in_a_page) {
    text page = {.allocator = test_allocator()};
    /* NOLINTNEXTLINE(misc-misleading-bidirectional) */
    pro__http_text_add_html(&page, "é😀<'|\xC0\xBC|\xED\xA0\x80|\xE2\x80\xAE|\x7F|\xE6\x97");
    CHECK_TEXT(text_finish(&page), "é😀&lt;&#39;|��|���|�|�|��");
    pro__http_text_free(&page);
}

BARE_TEST(parsers, bear_mutated_input) {
    static const char *const seeds[] = {
        "/a/%2e%2E/b//./c%2f..?q=%0d#f",
        "bytes=0-4, -3,9-",
        "bytes=3-",
        (WHEN),
        "gzip;q=0.5, br, *;q=0",
        "text/plain a b\nimage/png a\n",
        ("Range:bytes=1-2\nIf-Range:" WHEN "\nIf-Match:W/\"a\", \"a\"\n")};
    static const char alphabet[] = "/.%2eEf0-,9 \t\r\n:\"?#\\\xC3\xFF";
    for (int round = 0; round < 5000; round++) {
        const char *seed = seeds[test_random(COUNT_OF(seeds))];
        uint8_t input[128];
        uint32_t size = (uint32_t)strlen(seed);
        memcpy(input, seed, size + 1);
        for (uint32_t changes = test_random(4); changes; changes--)
            input[test_random(size)] = (uint8_t)alphabet[test_random(sizeof alphabet)];
        CHECK_EQ(LLVMFuzzerTestOneInput(input, size), 0);
    }
}
