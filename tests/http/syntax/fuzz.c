/* What holds for chunked bodies, queries, cookies, lists, paths and routes. */
#include "support/fuzz.h"

#include "http1/chunked.h"
#include "router.h"
#include "syntax.h"

#include <string.h>

/* Of exactly that size, so that a sanitizer sees an overrun. */
static char *allocate(size_t size) {
    char *memory = malloc(size ? size : 1);
    REQUIRE(memory);
    return memory;
}

/* ---- Chunks ---- */

typedef struct decoded {
    chunk_part part;
    size_t used, size;
    char *data;
} decoded;

static decoded decode(const char *input, size_t size, size_t piece, size_t room) {
    chunk_decoder decoder;
    decoded all = {.data = allocate(size + room)};
    pro__http_chunks_init(&decoder, 64);
    while (all.used < size && decoder.part < CHUNK_ENDED) {
        pro_http_text rest = {input + all.used, size - all.used < piece ? size - all.used : piece};
        size_t filled = pro__http_chunks_decode(&decoder, &rest, all.data + all.size, room);
        REQUIRE(filled <= room && rest.data > input + all.used);
        all.size += filled;
        all.used = (size_t)(rest.data - input);
    }
    all.part = decoder.part;
    return all;
}

/* Steps over a line, which must end in CRLF and have no other CR or LF. */
static const char *after_line(const char *next) {
    while (*next != '\r' && *next != '\n')
        next++;
    REQUIRE(next[0] == '\r' && next[1] == '\n');
    return next + 2;
}

/* A body that was accepted means the same to the plainest reading of RFC 9112. */
static void check_meaning(const char *input, decoded body) {
    const char *next = input;
    size_t offset = 0;
    for (size_t size = 1; size; offset += size) {
        char *digits_end;
        REQUIRE(hex_value(*next) >= 0);
        size = (size_t)strtoull(next, &digits_end, 16);
        REQUIRE(*digits_end == ';' || *digits_end == '\r');
        next = after_line(digits_end);
        REQUIRE(size <= body.size - offset && memcmp(next, body.data + offset, size) == 0);
        REQUIRE(!size || memcmp(next + size, "\r\n", 2) == 0);
        next += size ? size + 2 : 0;
    }
    while (*next != '\r')
        next = after_line(next);
    REQUIRE(offset == body.size && after_line(next) == input + body.used);
}

static void check_chunks(const char *input, size_t size) {
    decoded whole = decode(input, size, size, size), split = decode(input, size, 1, 1);
    REQUIRE(whole.part == split.part && whole.used == split.used && whole.size == split.size);
    REQUIRE(memcmp(whole.data, split.data, whole.size) == 0);
    if (whole.part == CHUNK_ENDED)
        check_meaning(input, whole);
    free(whole.data);
    free(split.data);
}

/* ---- Strings ---- */

static bool lies_in(pro_http_text part, const char *string) {
    return part.data >= string && part.data + part.size <= string + strlen(string);
}

static void check_query(const char *query) {
    pro_http_text value = pro__http_find_parameter(query, "a");
    if (!value.data)
        return;
    REQUIRE(lies_in(value, query) && !memchr(value.data, '&', value.size));
    char *plain = allocate(value.size);
    size_t size = pro__http_decode_parameter(value, plain);
    REQUIRE(size <= value.size && 3 * size >= value.size);
    free(plain);
}

static void check_header(const char *value) {
    pro_http_text cookie = pro__http_find_cookie(value, "a");
    REQUIRE(!cookie.data || (lies_in(cookie, value) && !memchr(cookie.data, ';', cookie.size)));
    list_summary list = {0};
    pro__http_search_list(&list, value, "a");
    REQUIRE(list.matches <= list.elements && (!list.matches || strpbrk(value, "aA")));
    REQUIRE(pro__http_value_size(value) == SIZE_MAX || !strpbrk(value, "\r\n"));
    REQUIRE(!pro__http_token_size(value) || !strpbrk(value, "\r\n :"));
    REQUIRE(!pro__http_host_is_valid(value, strlen(value), false) ||
            !strpbrk(value, "\r\n /\\@#?\"<"));
}

/* ---- Routes ---- */

static void *take(void *state, size_t size) {
    (void)state;
    return allocate(size);
}

static void give(void *state, void *memory, size_t size) {
    (void)state, (void)size;
    free(memory);
}

static void check_route(const char *pattern, const char *path) {
    const pro_allocator allocator = {take, give, NULL};
    route_node root = {0};
    REQUIRE(!pro__http_router_add(&root, &allocator, "/{rest...}", (route_action){0}));
    pro__http_router_add(&root, &allocator, pattern, (route_action){0});
    const route *found = pro__http_router_find(&root, "GET", path);
    REQUIRE(found && (strchr(found->path, '{') || strcmp(found->path, path) == 0));
    bool is_rest;
    size_t offset = pro__http_route_parameter(found, path, "a", &is_rest);
    REQUIRE(!offset || (offset <= strlen(path) && path[offset - 1] == '/'));
    pro__http_router_clear(&root, &allocator);
}

/* The first line is a pattern, and the rest a path. */
static void check_path(char *string) {
    char *line_end = strchr(string, '\n');
    const char *target = line_end ? line_end + 1 : string;
    if (line_end)
        *line_end = '\0';
    char *path = allocate(strlen(target) + 2);
    bool is_allowed = *target == '/' && pro__http_decode_path(target, path);
    REQUIRE(!pro__http_is_plain_path(target) || (is_allowed && strcmp(path, target) == 0));
    if (is_allowed)
        check_route(string, path);
    free(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    char *string = memcpy(allocate(size + 1), input, size);
    string[size] = '\0';
    check_chunks(string, size);
    check_query(string);
    check_header(string);
    check_path(string);
    free(string);
    return 0;
}
