/* What holds for proactor-serve's parsers. */
#include "support/fuzz.h"

#include "condition.h"
#include "target.h"

static void check_path(const char *target) {
    size_t size = strlen(target);
    char *rooted = malloc(size + 3); /* exact, so that a sanitizer sees an overrun */
    REQUIRE(rooted);
    rooted[0] = '/';
    if (target_to_path(target, rooted + 1)) {
        text location = {0};
        target_add_folder(&location, rooted + 1, target);
        for (size_t i = 0; i < location.size; i++)
            REQUIRE(location.data[i] > ' ' && location.data[i] <= '~' && location.data[i] != '\\');
        text_free(&location);

        size_t end = strlen(rooted);
        REQUIRE(end <= size + 1 && !strstr(rooted, "//"));
        memcpy(rooted + end, "/", 2);
        REQUIRE(!strstr(rooted, "/../") && !strstr(rooted, "/./"));
    }
    free(rooted);
}

static void check_range(const char *value, uint64_t file_size) {
    byte_range part;
    if (range_select(value, file_size, &part) == 206)
        REQUIRE(part.size > 0 && part.offset < file_size && part.size <= file_size - part.offset);
}

static void check_escapes(const char *string) {
    text escaped = {0};
    text_add_html(&escaped, string);
    text_add_logged(&escaped, string, strlen(string));
    text_add_bytes(&escaped, "", 1);
    REQUIRE(!strpbrk(escaped.data, "\"\r\n\033"));
    text_free(&escaped);
}

static size_t feed(http_request *request, const char *data, size_t size, size_t piece) {
    size_t used = 0;
    request_init(request);
    while (used < size && !request->complete)
        used += request_feed(request, data + used, piece < size - used ? piece : size - used);
    return used;
}

/* However the bytes arrive, a request gets the same answer, and one that is accepted ends at the
 * same empty line. */
static void check_request(const char *data, size_t size) {
    http_request whole, split;
    size_t whole_size = feed(&whole, data, size, size);
    size_t split_size = feed(&split, data, size, 1);
    bool accepted = whole.complete && !whole.error_status;
    REQUIRE(whole.complete == split.complete && whole.error_status == split.error_status);
    if (accepted) {
        REQUIRE(whole_size >= 4 && memcmp(data + whole_size - 4, "\r\n\r\n", 4) == 0);
        REQUIRE(whole_size == split_size && whole.body_size == split.body_size);
        REQUIRE(whole.keep_alive == split.keep_alive && whole.saved.size == split.saved.size);
        REQUIRE(memcmp(whole.saved.data, split.saved.data, whole.saved.size) == 0);
        REQUIRE(strlen(request_target(&whole)) == whole.line.target_size);
        check_path(request_target(&whole));
        byte_range part;
        condition_status(&whole, &(file_version){.size = 10, .tag = "\"a\""}, &part);
        REQUIRE(part.offset + part.size <= 10);
    }
    request_free(&whole);
    request_free(&split);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *string = strndup((const char *)bytes, size);
    REQUIRE(string);
    check_path(string);
    check_range(string, 0);
    check_range(string, 10);
    check_range(string, INT64_MAX);
    check_escapes(string);
    free(string);
    check_request((const char *)bytes, size);
    return 0;
}
