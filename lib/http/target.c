/* A request's target: its form, path and query. */
#include "syntax.h"

#include <string.h>

static bool starts_with(const char *string, const char *prefix) {
    return equal_ignoring_case(string, prefix, strlen(prefix)); /* a NUL ends it as a mismatch */
}

const char *pro__http_find_path(const char *target) {
    if (*target == '/')
        return target;
    if (!starts_with(target, "http://") && !starts_with(target, "https://"))
        return NULL;
    const char *host = strchr(target, '/') + 2;
    size_t size = strcspn(host, "/?");
    return pro__http_host_is_valid(host, size, false) ? host + size : NULL;
}

bool pro__http_target_suits(const char *target, size_t size, const char *method) {
    if (*method == 'C' && strcmp(method, "CONNECT") == 0)
        return pro__http_host_is_valid(target, size, true);
    return pro__http_find_path(target) ||
           (strcmp(method, "OPTIONS") == 0 && strcmp(target, "*") == 0);
}

/* The byte that the escape at `text` stands for, or -1. It reads no further than a non-digit. */
static int escaped_byte(const char *text) {
    int high = hex_value(text[1]);
    int low = high < 0 ? -1 : hex_value(text[2]);
    return low < 0 ? -1 : high * 16 + low;
}

/* Drops the segment from `start` to `end` if it is "." or "..", and with the latter the one before
 * it. Returns the new end, or NULL above the root. */
static char *drop_dots(const char *path, char *start, char *end) {
    size_t size = (size_t)(end - start);
    if (size == 0 || size > 2 || start[0] != '.' || start[size - 1] != '.')
        return end;
    if (size == 1)
        return start;
    if (start == path + 1)
        return NULL;
    for (start--; start[-1] != '/';)
        start--;
    return start;
}

bool pro__http_is_plain_path(const char *target) {
    const char *next = target;
    while (*next == '/' && next[1] != '/' && next[1] != '.')
        next = skip_in(next + 1, IN_SEGMENT);
    return next > target && !*next;
}

/* Segments are split after decoding, so that "%2e%2e" and "%2f" mean to a route and a wrapper what
 * they would to a file system. */
bool pro__http_decode_path(const char *encoded, char *path) {
    char *end = path;
    *end++ = '/';
    for (char *segment = end;; encoded++) {
        int byte = *encoded == '?' ? 0 : (unsigned char)*encoded;
        if (byte == '%') {
            byte = escaped_byte(encoded);
            if (byte <= 0)
                return false;
            encoded += 2;
        }
        if (byte && byte != '/') {
            *end++ = (char)byte;
            continue;
        }
        end = drop_dots(path, segment, end);
        if (!end)
            return false;
        if (!byte)
            break;
        if (end[-1] != '/')
            *end++ = '/';
        segment = end;
    }
    *end = '\0';
    return true;
}

/* Decodes one byte of a query, and steps over it. */
static char next_query_byte(const char **next, const char *end) {
    int byte = **next == '%' && end - *next >= 3 ? escaped_byte(*next) : -1;
    if (byte >= 0) {
        *next += 3;
        return (char)byte;
    }
    char plain = *(*next)++;
    return (char)(plain == '+' ? ' ' : plain);
}

static bool decodes_to(const char *next, const char *end, const char *name) {
    while (next < end)
        if (!*name || next_query_byte(&next, end) != *name++)
            return false;
    return !*name;
}

pro_http_text pro__http_find_parameter(const char *query, const char *name) {
    for (const char *next = query; *(next += strspn(next, "&"));) {
        const char *pair = next;
        const char *name_end = pair + strcspn(pair, "=&");
        const char *value = name_end + (*name_end == '=');
        next = value + strcspn(value, "&");
        if (decodes_to(pair, name_end, name))
            return (pro_http_text){value, (size_t)(next - value)};
    }
    return (pro_http_text){0};
}

size_t pro__http_decode_parameter(pro_http_text value, char *decoded) {
    size_t size = 0;
    for (const char *next = value.data, *end = next + value.size; next < end;)
        decoded[size++] = next_query_byte(&next, end);
    return size;
}
