/* Parsing the head of one HTTP/1 request, from bytes that arrive in any pieces. */
#ifndef SERVE_REQUEST_H
#define SERVE_REQUEST_H

#include "request_line.h"

#include <llhttp.h>

enum {
    HEAD_LIMIT = 32 * 1024,  /* bytes of its request line and headers; then 431 */
    BODY_LIMIT = 1024 * 1024 /* bytes of a body that are skipped; then a close after the reply */
};

/* The headers that the server uses. */
typedef enum field {
    FIELD_HOST,
    FIELD_CONTENT_LENGTH,
    FIELD_IF_RANGE,
    FIELD_CONNECTION, /* from here on a header may repeat */
    FIELD_TRANSFER_ENCODING,
    FIELD_IF_MATCH,
    FIELD_IF_MODIFIED_SINCE,
    FIELD_IF_NONE_MATCH,
    FIELD_IF_UNMODIFIED_SINCE,
    FIELD_RANGE,
    FIELD_EXPECT,
    FIELD_REFERER,
    FIELD_USER_AGENT,
    FIELD_OTHER
} field;

typedef struct http_request {
    request_line line;
    llhttp_t parser;      /* of the headers */
    int error_status;     /* the error to reply with, or 0 */
    bool complete;        /* it can be answered */
    bool length_is_known; /* the whole head was parsed, and exactly `body_size` bytes follow */
    bool keep_alive;
    char last_byte; /* of the headers so far */
    uint32_t body_size;
    size_t head_size;
    field current_field;
    size_t name_size;
    char name[20]; /* the start of the name of the header being parsed */
    size_t value_offset;
    uint16_t offsets[FIELD_OTHER]; /* of each header's first value in `saved`, or 0 */
    /* The method and target, and then for each header one byte with its `field`, its value and a
     * NUL. */
    text saved;
    char inline_buffer[512];
} http_request;

/* The request must not move afterwards. */
void request_init(http_request *request);
void request_free(http_request *request);

/* Consumes bytes up to the end of the head, and returns how many. */
size_t request_feed(http_request *request, const char *data, size_t size);

/* Stops parsing. The request counts as complete, gets `status`, and its connection is closed. */
void request_reject(http_request *request, int status);

/* Whether more than blank lines has arrived. */
static inline bool request_has_begun(const http_request *request) {
    return request->line.method_size;
}

/* The target has `line.target_size` bytes, followed by a NUL unless the request was rejected. */
static inline const char *request_target(const http_request *request) {
    return request->saved.data + request->line.method_size + 1;
}

/* The value on the header's first line, or NULL. */
static inline const char *request_field(const http_request *request, field which) {
    return request->offsets[which] ? request->saved.data + request->offsets[which] : NULL;
}

/* The value on the next line of the same header as `value`, or NULL. Only for a whole head. */
const char *request_next_value(const http_request *request, const char *value);

/* Whether the reply carries a body, as all do but those to HEAD. */
static inline bool request_wants_body(const http_request *request) {
    return request->line.method != METHOD_HEAD;
}

#endif
