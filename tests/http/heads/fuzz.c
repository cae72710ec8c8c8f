/* What holds for the parsers of an HTTP/1 head and of a target. */
#include "support/fuzz.h"

#include "parsing.h"

static void check_path(const char *target) {
    const char *encoded = pro__http_find_path(target);
    if (!encoded)
        return;
    char *path = malloc(strlen(encoded) + 2); /* exact, so that a sanitizer sees an overrun */
    REQUIRE(path);
    if (pro__http_decode_path(encoded, path)) {
        const char *last = strrchr(path, '/');
        REQUIRE(*path == '/' && !strstr(path, "//"));
        REQUIRE(!strstr(path, "/../") && !strstr(path, "/./"));
        REQUIRE(strcmp(last, "/..") != 0 && strcmp(last, "/.") != 0);
    }
    free(path);
}

static void check_same_string(const parsed *first, span in_first, const parsed *second,
                              span in_second) {
    const char *string = head_string(&first->head, in_first);
    REQUIRE(strlen(string) == in_first.size && !strpbrk(string, "\r\n"));
    REQUIRE(strcmp(string, head_string(&second->head, in_second)) == 0);
}

static void check_same_head(const parsed *whole, const parsed *split) {
    REQUIRE(whole->parser.framing.body_size == split->parser.framing.body_size);
    REQUIRE(whole->parser.framing.keep_alive == split->parser.framing.keep_alive);
    check_same_string(whole, whole->head.method, split, split->head.method);
    check_same_string(whole, whole->head.target, split, split->head.target);
    REQUIRE(head_count(&whole->head) == head_count(&split->head));
    for (size_t i = 0; i < head_count(&whole->head); i++) {
        const header *first = head_header(&whole->head, i), *second = head_header(&split->head, i);
        check_same_string(whole, first->name, split, second->name);
        check_same_string(whole, first->value, split, second->value);
    }
}

/* However the bytes arrive, a request gets the same answer, and one that is accepted ends at the
 * same empty line. */
static void check_request(const char *data, size_t size) {
    parsed whole, split;
    size_t whole_size = parse(&whole, data, size, size);
    size_t split_size = parse(&split, data, size, 1);
    bool has_ended = whole.parser.part == HEAD_ENDED;
    REQUIRE(has_ended == (split.parser.part == HEAD_ENDED));
    REQUIRE(whole.parser.refusal == split.parser.refusal);
    if (has_ended && !whole.parser.refusal) {
        REQUIRE(whole_size >= 4 && memcmp(data + whole_size - 4, "\r\n\r\n", 4) == 0);
        REQUIRE(whole_size == split_size);
        check_same_head(&whole, &split);
        check_path(head_string(&whole.head, whole.head.target));
    }
    parsed_free(&whole);
    parsed_free(&split);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    char *string = calloc(1, size + 1);
    REQUIRE(string);
    memcpy(string, input, size);
    check_path(string);
    free(string);
    check_request((const char *)input, size);
    return 0;
}
