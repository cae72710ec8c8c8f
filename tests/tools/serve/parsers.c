/* The pure parts of proactor-serve. serve_nginx.sh has the cases in which nginx is the reference.
 */
#include "support/test.h"

#include "condition.h"
#include "support/fuzz.h"
#include "target.h"

#define WHEN "Sun, 06 Nov 1994 08:49:37 GMT"

static int status_with(const char *headers) {
    static const file_version file = {.size = 10, .modified = 784111777, .tag = "\"a\""};
    static const char line[] = "GET / HTTP/1.0\r\n";
    http_request request;
    request_init(&request);
    request_feed(&request, line, strlen(line));
    request_feed(&request, headers, strlen(headers));
    request_feed(&request, "\r\n\r\n", 4);
    CHECK(request.complete && !request.error_status);
    byte_range part;
    int status = condition_status(&request, &file, &part);
    request_free(&request);
    return status;
}

BARE_TEST(conditions, follow_the_rfc_where_nginx_does_not) {
    CHECK_EQ(status_with("If-Modified-Since: " WHEN " \t"), 304);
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
    CHECK_EQ(range_select("bytes=, 2-3 ,,", 10, &part), 206);
    CHECK(part.offset == 2 && part.size == 2);
    CHECK_EQ(range_select("bytes=,", 10, &part), 416);
}

BARE_TEST(range, takes_numbers_of_any_length) {
    byte_range part;
    CHECK_EQ(range_select("bytes=4-18446744073709551617", 10, &part), 206);
    CHECK(part.offset == 4 && part.size == 6);
    CHECK_EQ(range_select("bytes=-99999999999999999999999", 10, &part), 206);
    CHECK(part.offset == 0 && part.size == 10);
    CHECK_EQ(range_select("bytes=18446744073709551617-", 10, &part), 416);
    CHECK_EQ(range_select("bytes=9223372036854775806-", INT64_MAX, &part), 206);
    CHECK(part.offset == INT64_MAX - 1 && part.size == 1);
}

BARE_TEST(target, becomes_a_plain_relative_path) {
    static const char *const pairs[][2] = {
        {"/", ""},          {"/a/..", ""},         {"/a/b/..", "a/"},   {"/a/.", "a/"},
        {"/...", "..."},    {"/%2541", "%41"},     {"/a%3Fb?c", "a?b"}, {"HTTP://host", ""},
        {"//a///b", "a/b"}, {"/a%2F%2e%2E/b", "b"}};
    char path[32];
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        CHECK(target_to_path(pairs[i][0], path));
        CHECK_TEXT(path, pairs[i][1]);
    }
}

BARE_TEST(text, keeps_only_harmless_utf8_in_a_page) {
    char inline_buffer[4];
    text page = TEXT_IN(inline_buffer);
    /* NOLINTNEXTLINE(misc-misleading-bidirectional) */
    text_add_html(&page, "é😀<'|\xC0\xBC|\xED\xA0\x80|\xE2\x80\xAE|\x7F|\xE6\x97");
    text_add_bytes(&page, "", 1);
    CHECK_TEXT(page.data, "é😀&lt;&#39;|��|���|�|�|��");
    text_free(&page);
}

BARE_TEST(parsers, bear_mutated_input) {
    static const char *const seeds[] = {
        "/a/%2e%2E/b//./c%2f..?q=%0d#f",
        "http://h/../a",
        "bytes=0-4, -3,9-",
        "bytes=3-",
        ("GET /a/../b HTTP/1.1\r\nHost: a\r\nRange: bytes=1-2\r\nIf-Range: " WHEN "\r\n\r\n"),
        "POST / HTTP/1.1\r\nHost:a \r\nContent-Length: 2\r\nIf-Match: W/\"a\", \"a\"\r\n\r\nab"};
    static const char alphabet[] = "/.%2eEf0-,9 \t\r\n:\"?#\\\xC3\xFF";
    for (int round = 0; round < 20000; round++) {
        const char *seed = seeds[test_random(COUNT_OF(seeds))];
        uint8_t input[128];
        uint32_t size = (uint32_t)strlen(seed);
        memcpy(input, seed, size + 1);
        for (uint32_t changes = test_random(4); changes; changes--)
            input[test_random(size)] = (uint8_t)alphabet[test_random(sizeof alphabet)];
        CHECK_EQ(LLVMFuzzerTestOneInput(input, size), 0);
    }
}
