/* Tokens, values, lists and cookies. */
#include "syntax.h"

#include <string.h>

static bool is_token_byte(char byte) {
    return is_alphanumeric(byte) || byte == '-' || (byte && strchr("!#$%&'*+.^_`|~", byte));
}

size_t pro__http_token_size(const char *string) {
    size_t size = 0;
    while (is_token_byte(string[size]))
        size++;
    return string[size] ? 0 : size;
}

size_t pro__http_value_size(const char *string) {
    size_t size = 0;
    while (((unsigned char)string[size] >= ' ' && string[size] != '\x7F') || string[size] == '\t')
        size++;
    return string[size] ? SIZE_MAX : size;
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
