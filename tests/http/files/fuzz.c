/* What holds for the parsers of the file handler. */
#include "support/fuzz.h"

#include "date.h"
#include "files/coding.h"
#include "files/condition.h"
#include "files/media_types.h"
#include "files/text.h"

static void *allocate(void *state, size_t size) {
    (void)state;
    return malloc(size);
}

static void release(void *state, void *memory, size_t size) {
    (void)state, (void)size;
    free(memory);
}

static const pro_allocator heap = {allocate, release, NULL};

static void check_range(const char *value, uint64_t file_size) {
    byte_range part;
    if (pro__http_range_select(value, file_size, &part) == 206)
        REQUIRE(part.size > 0 && part.offset < file_size && part.size <= file_size - part.offset);
}

static void check_escapes(const char *string) {
    text escaped = {.allocator = &heap};
    pro__http_text_add_html(&escaped, string);
    REQUIRE(text_finish(&escaped) && !strpbrk(escaped.data, "<>\"\r\n\033"));
    pro__http_text_free(&escaped);

    pro__http_text_add_folder_target(&escaped, string, string);
    for (size_t i = 0; i < escaped.size; i++)
        REQUIRE(escaped.data[i] > ' ' && escaped.data[i] <= '~' && escaped.data[i] != '\\');
    pro__http_text_free(&escaped);
}

static void check_date(const char *string) {
    int64_t seconds, again;
    char date[DATE_TEXT_SIZE];
    if (pro__http_date_parse(string, &seconds) && *pro__http_date_format(date, DATE_HTTP, seconds))
        REQUIRE(pro__http_date_parse(date, &again) && again == seconds);
}

static void check_codings(const char *list) {
    accepted_codings accepted = {0};
    pro__http_codings_add(&accepted, list);
    for (unsigned available = 1; available < 1U << CODING_COUNT; available += 2)
        REQUIRE(available & 1U << pro__http_codings_choose(&accepted, available));
}

/* It cuts `lines` into names and values. */
static void check_conditions(char *lines) {
    conditions given = {.file = &(file_version){.size = 10, .tag = "\"a\""}};
    for (char *next, *colon; (next = strchr(lines, '\n')); lines = next + 1) {
        *next = '\0';
        if ((colon = strchr(lines, ':'))) {
            *colon = '\0';
            pro__http_conditions_add(&given, lines, colon + 1);
        }
    }
    byte_range part;
    pro__http_conditions_status(&given, &part);
    REQUIRE(part.offset + part.size <= 10);
}

static void check_media_types(char *lines) {
    media_types types;
    size_t bad_line;
    char type[CONTENT_TYPE_SIZE];
    REQUIRE(pro__http_media_types_init(&types, &heap, lines, &bad_line) == 0);
    pro__http_media_types_find(&types, "file.a", type);
    REQUIRE(strchr(type, '/') && !strpbrk(type, "\r\n\","));
    pro__http_media_types_free(&types, &heap);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *string = calloc(1, size + 1);
    REQUIRE(string);
    memcpy(string, bytes, size);
    check_range(string, 0);
    check_range(string, 10);
    check_range(string, INT64_MAX);
    check_escapes(string);
    check_date(string);
    check_codings(string);
    check_conditions(string);
    memcpy(string, bytes, size);
    check_media_types(string);
    free(string);
    return 0;
}
