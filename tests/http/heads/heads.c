/* Which heads the HTTP/1 parser accepts, and what it takes to follow them. Every version of llhttp
 * must give these results. */
#include "support/test.h"

#include "parsing.h"
#include "support/fuzz.h"

#include <inttypes.h>
#include <stdio.h>

#define GET "GET / HTTP/1.1\r\nHost: a\r\n"
#define OLD_GET "GET / HTTP/1.0\r\n"

typedef struct verdict {
    int refusal;
    bool keep_alive;
    uint64_t body_size;
} verdict;

static const verdict accepted = {.keep_alive = true}, closes = {0}, malformed = {.refusal = 400},
                     chunked = {0, true, PRO_HTTP_UNKNOWN_SIZE};

/* Feeds the head and a request behind it in pieces of several sizes. */
static void expect_sized(verdict expected, const char *head, size_t size) {
    static const char behind[] = "GET /hidden HTTP/1.1\r\nHost: a\r\n\r\n";
    static const size_t pieces[] = {1, 2, 7, SIZE_MAX};
    char *input = test_alloc(size + sizeof behind);
    memcpy(input, head, size);
    memcpy(input + size, behind, sizeof behind);
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        parsed request;
        size_t used = parse(&request, input, size + strlen(behind), pieces[i]);
        parsed_free(&request);
        const head_parser *got = &request.parser;
        if (got->part != HEAD_ENDED || got->refusal != expected.refusal ||
            (!got->refusal && (got->framing.keep_alive != expected.keep_alive ||
                               got->framing.body_size != expected.body_size || used != size)))
            FAIL("in pieces of %zu: refusal %d, keep-alive %d and a body of %" PRIu64
                 " after %zu of %.200s",
                 pieces[i], got->refusal, got->framing.keep_alive, got->framing.body_size, used,
                 input);
    }
}

/* Each of the strings goes between `before` and `after`. */
#define EXPECT_EACH(expected, before, after, ...)                                                  \
    expect_each((expected), (before), (after), (const char *const[]){__VA_ARGS__, NULL})

static void expect_each(verdict expected, const char *before, const char *after,
                        const char *const *middles) {
    for (char head[256]; *middles; middles++)
        expect_sized(expected, head,
                     (size_t)snprintf(head, sizeof head, "%s%s%s", before, *middles, after));
}

BARE_TEST(head, has_only_whole_line_ends) {
    EXPECT_EACH(accepted, "", GET "\r\n", "", "\r\n", "\r\n\r\n");
    EXPECT_EACH(malformed, "", GET "\r\n", "\r", "\n", "\r\r\n", " ", "\r\n\t");
    EXPECT_EACH(malformed, "GET / HTTP/1.1", "Host: a\r\n\r\n", "\r", "\n", "\r\r\n", "\r\n ");
    EXPECT_EACH(malformed, GET, "", "\rX", "\r", "\n", "\r\r\n", " \r\n\r\n", "\t\r\n\r\n");
    EXPECT_EACH(malformed, GET "A:", "B: c\r\n\r\n", "\r", "\n", "\rX", " b\r", " b\n", "b\rX",
                "\r\n ", "b\r\n ", "b\r\n\t");
}

BARE_TEST(head, has_a_request_line_of_three_parts) {
    const char *rest = "\r\nHost: a\r\n\r\n";
    EXPECT_EACH(accepted, "GET / HTTP/", rest, "1.1", "1.2", "1.9");
    EXPECT_EACH((verdict){.refusal = 505}, "", rest, "GET / HTTP/0.9", "GET / HTTP/2.0",
                "GET / HTTP/3.0", "PRI * HTTP/2.0");
    EXPECT_EACH(malformed, "", rest, "GET /", "GET / RTSP/1.0", "SOURCE / ICE/1.0",
                "GET / http/1.1", "GET / HTTP/1", "GET / HTTP/1.10", "GET / HTTP/01.1",
                "GET / HTTP/1.1 ", "GET  / HTTP/1.1", "GET /  HTTP/1.1", "GET\t/ HTTP/1.1",
                "GET /\tHTTP/1.1", "GET  HTTP/1.1", "GET /a b HTTP/1.1", "get / HTTP/1.1");
    EXPECT_EACH(accepted, "", " / HTTP/1.1\r\nHost: a\r\n\r\n", "PUT", "QUERY", "DESCRIBE", "PRI",
                "M-SEARCH", "GE", "GETS", "BREW");
}

BARE_TEST(head, has_a_target_that_suits_its_method) {
    const char *rest = " HTTP/1.1\r\nHost: a\r\n\r\n";
    EXPECT_EACH(accepted, "GET ", rest, "/a?b?c", "/caf\xC3\xA9", "/?a[]={|}", "http://a",
                "HTTPS://a:1?b", "http://[::1]/@");
    EXPECT_EACH(malformed, "GET ", rest, "*", "a", "a:1", "/a#b", "/?a#", "/\x7F", "/\f", "/\x01",
                "http:///a", "http://u@a/", "http://a:b/", "http://a\\b/", "ftp://a/");
    EXPECT_EACH(accepted, "OPTIONS ", rest, "*", "/");
    EXPECT_EACH(accepted, "CONNECT ", rest, "a:1", "[::1]:443");
    EXPECT_EACH(malformed, "", rest, "OPTIONS *a", "PUT *", "CONNECT /", "CONNECT a", "CONNECT a:");
}

BARE_TEST(head, has_one_valid_host) {
    const char *before = "GET / HTTP/1.1\r\nHost: ";
    EXPECT_EACH(accepted, before, "\r\n\r\n", "a.b.", "a:80", "a:", "a_b~%41", "\ta \t",
                "1.2.3.4:5", "[::]", "[::1]:80", "[1::]", "[1:2:3:4:5:6:7:8]", "[1:2:3:4:5:6:7::]",
                "[a::FFFF]", "[::ffff:1.2.3.255]", "[1:2:3:4:5:6:1.2.3.4]", "[v1.a:b]",
                "[fe80::1%eth0]:80", "[fe80::%25en0.1]");
    EXPECT_EACH(malformed, before, "\r\n\r\n", "", ":80", "a@b", "a b", "a, b", "a/b", "a\\b",
                "a?b", "a#b", "a:b", "a:1:2", "a:-1", "a%4", "\xC3\xA9", "<a>", "::1", "[", "[]",
                "[a]", "[::1", "[::1]a", "[:1]", "[1:]", "[:::]", "[1::2::3]", "[12345::]",
                "[1:2:3:4:5:6:7]", "[1:2:3:4:5:6:7:8::]", "[::1.2.3]", "[::1.2.3.256]",
                "[::01.2.3.4]", "[::1.2.3.4:5]", "[1.2.3.4]", "[v.a]", "[v1.]", "[::1%]",
                "[::1%a/b]", "[%a]", "a\r\nHost: a");
    EXPECT_EACH(malformed, "", "\r\n", "GET http://a/ HTTP/1.1\r\n", OLD_GET "Host: a@b\r\n");
}

BARE_TEST(head, allows_exactly_the_bytes_of_the_grammar) {
    static const char *const names[] = {"A", "Connection", "Upgrade", "Referer"};
    for (int byte = 0; byte < 256; byte++) {
        char head[100];
        bool in_token = byte > ' ' && byte < 0x7F && !strchr("\"(),/:;<=>?@[\\]{}", byte);
        int size = snprintf(head, sizeof head, GET "A%cb: c\r\n\r\n", byte);
        expect_sized(in_token || byte == ':' ? accepted : malformed, head, (size_t)size);
        size = snprintf(head, sizeof head, GET "Content-Length%c: 0\r\n\r\n", byte);
        expect_sized(in_token ? accepted : malformed, head, (size_t)size);
        bool in_value = byte == '\t' || (byte >= ' ' && byte != 0x7F);
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            size = snprintf(head, sizeof head, GET "%s: %cb%c\r\n\r\n", names[i], byte, byte);
            expect_sized(in_value ? accepted : malformed, head, (size_t)size);
        }
    }
}

BARE_TEST(head, has_at_most_one_length) {
    const char *before = GET "Content-Length:";
    EXPECT_EACH(((verdict){0, true, 2}), before, "\r\n\r\n", "2", " 002 ", "\t2\t \t",
                "2\r\nConnection: upgrade\r\nUpgrade: b");
    EXPECT_EACH(((verdict){0, true, 4294967298}), before, "\r\n\r\n", "4294967298");
    EXPECT_EACH(((verdict){0, true, UINT64_MAX - 1}), before, "\r\n\r\n", "18446744073709551615");
    EXPECT_EACH(malformed, before, "\r\n\r\n", "", " ", "+2", "-0", "0x2", "2.0", "2 2", "2\t2",
                "2,2", "2,", "18446744073709551616", "2\r\nContent-Length: 2",
                "\r\nContent-Length: 2",
                "0\r\nTransfer-Encoding:", "2\r\nTransfer-Encoding: chunked");
}

BARE_TEST(head, ends_its_transfer_codings_with_one_chunked) {
    const char *before = GET "Transfer-Encoding:";
    EXPECT_EACH(chunked, before, "\r\n\r\n", "chunked", " CHUNKED\t", "gzip , chunked", ",chunked,",
                "gzip\r\nTransfer-Encoding: chunked", "chunked\r\nTransfer-Encoding:");
    EXPECT_EACH(malformed, before, "\r\n\r\n", "", " ", ",", "identity", "xchunked", "chunkedx",
                "chunked x", "\"chunked\"", "chunked;a=b", "chunked, gzip", "chunked, chunked",
                "chunked\r\nTransfer-Encoding: chunked", "chunked\r\nTransfer-Encoding: gzip",
                " \r\nContent-Length: 2", "chunked\r\nContent-Length: 0");
    EXPECT_EACH(malformed, OLD_GET "Transfer-Encoding:", "\r\n\r\n", "", "chunked");
}

BARE_TEST(head, says_whether_the_connection_goes_on) {
    EXPECT_EACH(closes, GET "Connection:", "\r\n\r\n", "close", "CLOSE\t", "a,\tclose\t,b",
                "keep-alive, close", "a\r\nB: c\r\nConnection: close");
    EXPECT_EACH(accepted, GET, "\r\n\r\n", "Connection:", "Connection: closed",
                "Connection: close x", "Proxy-Connection: close");
    EXPECT_EACH(accepted, OLD_GET "Connection:", "\r\n\r\n", "Keep-Alive\t", "a, keep-alive");
    EXPECT_EACH(closes, OLD_GET, "\r\n", "", "Connection: keep-alive, close\r\n",
                "Proxy-Connection: keep-alive\r\n");
}

BARE_TEST(head, may_fill_its_limit_with_the_lines_of_one_list) {
    static const char line[] = "Connection: a\r\n", last[] = "Connection: close\r\n\r\n";
    bytes head = {.data = test_alloc(HEAD_LIMIT)};
    for (BYTES_PUT_LITERAL(&head, GET); head.size + strlen(line) + strlen(last) <= HEAD_LIMIT;)
        BYTES_PUT_LITERAL(&head, line);
    BYTES_PUT_LITERAL(&head, last);
    expect_sized(closes, head.data, head.size);
}

BARE_TEST(target, becomes_a_plain_path) {
    static const char *const pairs[][2] = {
        {"/", "/"},          {"/a/..", "/"},         {"/a/b/..", "/a/"},   {"/a/.", "/a/"},
        {"/...", "/..."},    {"/%2541", "/%41"},     {"/a%3Fb?c", "/a?b"}, {"HTTP://host", "/"},
        {"//a///b", "/a/b"}, {"/a%2F%2e%2E/b", "/b"}};
    char path[32];
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        CHECK(pro__http_decode_path(pro__http_find_path(pairs[i][0]), path));
        CHECK_TEXT(path, pairs[i][1]);
    }
}

BARE_TEST(parser, bears_mutated_input) {
    static const char *const seeds[] = {
        "/a/%2e%2E/b//./c%2f..?q=%0d#f", "http://h/../a",
        "GET /a/../b HTTP/1.1\r\nHost: a\r\nRange: bytes=1-2\r\nIf-Range: a\r\n\r\n",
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
