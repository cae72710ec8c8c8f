/* Tokens, values, lists and cookies. */
#include "syntax.h"

#include <string.h>

#define IS_UPPER(b) ((b) >= 'A' && (b) <= 'Z')
#define IS_ALPHANUMERIC(b) (IS_UPPER(b) || ((b) >= 'a' && (b) <= 'z') || ((b) >= '0' && (b) <= '9'))
#define IS_ONE_OF(b, c, d, e, f, g)                                                                \
    ((b) == (c) || (b) == (d) || (b) == (e) || (b) == (f) || (b) == (g))
#define IS_IN_NAME_AND_TOKEN(b)                                                                    \
    (IS_ALPHANUMERIC(b) || IS_ONE_OF(b, '-', '.', '_', '~', '!') ||                                \
     IS_ONE_OF(b, '$', '&', '\'', '*', '+'))
#define IS_IN_TARGET(b) ((b) > ' ' && (b) != 0x7F && (b) != '#')

/* clang-format off */
#define CLASSES(b)                                                                                 \
    (IN_METHOD    * (IS_UPPER(b) || (b) == '-' || (b) == '_') |                                    \
     IN_TARGET    * IS_IN_TARGET(b) |                                                              \
     IN_SEGMENT   * (IS_IN_TARGET(b) && (b) != '/' && (b) != '%' && (b) != '?') |                  \
     IN_HOST_NAME * (IS_IN_NAME_AND_TOKEN(b) || IS_ONE_OF(b, '(', ')', ',', ';', '=')) |           \
     IN_TOKEN     * (IS_IN_NAME_AND_TOKEN(b) || IS_ONE_OF(b, '#', '%', '^', '`', '|')) |           \
     IN_VALUE     * (((b) >= ' ' && (b) != 0x7F) || (b) == '\t'))
/* clang-format on */

#define FOUR(b) CLASSES(b), CLASSES((b) + 1), CLASSES((b) + 2), CLASSES((b) + 3)
#define SIXTEEN(b) FOUR(b), FOUR((b) + 4), FOUR((b) + 8), FOUR((b) + 12)
#define SIXTY_FOUR(b) SIXTEEN(b), SIXTEEN((b) + 16), SIXTEEN((b) + 32), SIXTEEN((b) + 48)

const uint8_t pro__http_byte_classes[256] = {SIXTY_FOUR(0), SIXTY_FOUR(64), SIXTY_FOUR(128),
                                             SIXTY_FOUR(192)};

size_t pro__http_token_size(const char *string) {
    const char *end = skip_in(string, IN_TOKEN);
    return *end ? 0 : (size_t)(end - string);
}

size_t pro__http_value_size(const char *string) {
    const char *end = skip_in(string, IN_VALUE);
    return *end ? SIZE_MAX : (size_t)(end - string);
}

void pro__http_search_list(list_summary *summary, const char *value, const char *token) {
    size_t token_size = strlen(token);
    for (const char *next = value; *(next += strspn(next, ", \t"));) {
        size_t size = strcspn(next, ",");
        summary->ends_with_match = size >= token_size &&
                                   equal_ignoring_case(next, token, token_size) &&
                                   token_size + strspn(next + token_size, " \t") == size;
        summary->matches += summary->ends_with_match;
        summary->elements++;
        next += size;
    }
}

static pro_http_text trim(const char *data, size_t size) {
    while (size && is_blank(*data))
        data++, size--;
    while (size && is_blank(data[size - 1]))
        size--;
    return (pro_http_text){data, size};
}

pro_http_text pro__http_find_cookie(const char *header, const char *name) {
    size_t name_size = strlen(name);
    for (const char *next = header; *(next += strspn(next, ";"));) {
        const char *pair = next;
        next += strcspn(pair, ";");
        const char *equals = memchr(pair, '=', (size_t)(next - pair));
        if (!equals)
            continue;
        pro_http_text key = trim(pair, (size_t)(equals - pair));
        if (key.size != name_size || memcmp(key.data, name, name_size) != 0)
            continue;
        pro_http_text value = trim(equals + 1, (size_t)(next - equals - 1));
        if (value.size >= 2 && value.data[0] == '"' && value.data[value.size - 1] == '"')
            return (pro_http_text){value.data + 1, value.size - 2};
        return value;
    }
    return (pro_http_text){0};
}
