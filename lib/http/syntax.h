/* The small grammars of HTTP. None of this depends on the locale. */
#ifndef PROACTOR_HTTP_SYNTAX_H
#define PROACTOR_HTTP_SYNTAX_H

#include <proactor/http.h>

static inline bool is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

static inline bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static inline char to_lower(char byte) {
    return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

static inline bool is_alphanumeric(char byte) {
    return is_digit(byte) || (to_lower(byte) >= 'a' && to_lower(byte) <= 'z');
}

/* The value of a hexadecimal digit, or -1. */
static inline int hex_value(char byte) {
    if (is_digit(byte))
        return byte - '0';
    return to_lower(byte) >= 'a' && to_lower(byte) <= 'f' ? to_lower(byte) - 'a' + 10 : -1;
}

static inline bool equal_ignoring_case(const char *first, const char *second, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (to_lower(first[i]) != to_lower(second[i]))
            return false;
    return true;
}

/* Where a byte may appear. NUL is in no class. */
typedef enum byte_class {
    /* Lower case is rejected, as in nginx. A proxy that ignored case would expect no body after
     * "head". */
    IN_METHOD = 1 << 0,
    /* This accepts more than RFC 3986 does, because clients send bytes like the vertical bar and
     * UTF-8 unescaped. It rejects white space and "#", because proxies disagree on whether those
     * end a target. */
    IN_TARGET = 1 << 1,
    IN_SEGMENT = 1 << 2, /* of a path, and standing for itself */
    IN_HOST_NAME = 1 << 3,
    IN_TOKEN = 1 << 4,
    IN_VALUE = 1 << 5
} byte_class;

extern const uint8_t pro__http_byte_classes[256];

static inline bool is_in(char byte, byte_class wanted) {
    return pro__http_byte_classes[(unsigned char)byte] & wanted;
}

/* How many of the first `size` bytes are in a class, up to the first that is not. */
static inline size_t run_in(const char *data, size_t size, byte_class wanted) {
    size_t run = 0;
    while (run < size && is_in(data[run], wanted))
        run++;
    return run;
}

/* The first byte of a string that is not in a class. */
static inline const char *skip_in(const char *string, byte_class wanted) {
    while (is_in(*string, wanted))
        string++;
    return string;
}

/* The size of a string that is a token, and otherwise 0. */
size_t pro__http_token_size(const char *string);

/* The size of a string that may be a header's value, and otherwise SIZE_MAX. */
size_t pro__http_value_size(const char *string);

/* What the lines of one header say about a token. Empty elements do not count. */
typedef struct list_summary {
    unsigned elements;
    unsigned matches;
    bool ends_with_match;
} list_summary;

/* Adds the comma-separated list `value` to `summary`. */
void pro__http_search_list(list_summary *summary, const char *value, const char *token);

/* Whether the first `size` bytes of `string` are a host with an optional port (RFC 3986). */
bool pro__http_host_is_valid(const char *string, size_t size, bool needs_port);

/* Where the path begins in a target of origin or absolute form, or NULL for any other. */
const char *pro__http_find_path(const char *target);

/* Whether `target` has a form that `method` allows. */
bool pro__http_target_suits(const char *target, size_t size, const char *method);

/* Whether `target` is a path that decoding and normalising would leave as it is. */
bool pro__http_is_plain_path(const char *target);

/* Decodes and normalises the path at `encoded`, as pro_http_path describes. `path` needs room for
 * two bytes more than that string's length. False if the path is not allowed. */
bool pro__http_decode_path(const char *encoded, char *path);

/* The value of the first parameter called `name`, still encoded. */
pro_http_text pro__http_find_parameter(const char *query, const char *name);

/* Decodes a parameter's value into `decoded`, and returns its size. A bad escape stays as it is. */
size_t pro__http_decode_parameter(pro_http_text value, char *decoded);

pro_http_text pro__http_find_cookie(const char *header, const char *name);

#endif
