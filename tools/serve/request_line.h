/* Parsing a request line (RFC 9112, section 3), from bytes that arrive in any pieces.
 *
 * llhttp is not used for it, since its versions differ in the methods, protocols, white space and
 * bytes of a target that they accept. */
#ifndef SERVE_REQUEST_LINE_H
#define SERVE_REQUEST_LINE_H

#include "text.h"

enum {
    TARGET_LIMIT = 8 * 1024 /* bytes of a request's path and query; then 414 */
};

typedef enum http_method {
    METHOD_OTHER,
    METHOD_GET,
    METHOD_HEAD,
    METHOD_POST,
    METHOD_OPTIONS,
    METHOD_CONNECT
} http_method;

typedef enum line_part {
    LINE_BEFORE, /* empty lines may come first */
    LINE_AFTER_CR,
    LINE_METHOD,
    LINE_TARGET,
    LINE_VERSION,
    LINE_ENDED
} line_part;

/* Zero it before the first byte. */
typedef struct request_line {
    line_part part;
    http_method method;
    int error_status; /* 400, 414, 503 or 505 after an error; otherwise 0 */
    size_t method_size;
    size_t target_size;
    size_t version_size;
    char version[sizeof "HTTP/1.1\r\n"];
} request_line;

/* Consumes bytes up to the end of the line or an error, and returns how many. It adds the method, a
 * space, the target and a NUL to `saved`, which must be empty at the start. */
size_t request_line_feed(request_line *line, text *saved, const char *data, size_t size);

/* Whether a line that was accepted is HTTP/1.0. Any later minor version counts as 1.1. */
static inline bool request_line_is_1_0(const request_line *line) {
    return memcmp(line->version, "HTTP/1.0", strlen("HTTP/1.0")) == 0;
}

#endif
