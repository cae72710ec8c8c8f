#include "request.h"

#include <stddef.h>
#include <string.h>
#include <strings.h>

void request_refuse(http_request *request, int status) {
    request->refusal = status;
    request->complete = true;
    request->keep_alive = false;
}

/* The parser stops at any error; `refusal` says why. */
static int stop_with(http_request *request, int status) {
    request_refuse(request, status);
    return -1;
}

static int on_begin(llhttp_t *parser) {
    http_request *request = parser->data;
    request->begun = true;
    return 0;
}

static int on_target(llhttp_t *parser, const char *data, size_t size) {
    http_request *request = parser->data;
    if (size > TARGET_LIMIT - request->target_size)
        return stop_with(request, 414);
    memcpy(request->target + request->target_size, data, size);
    request->target_size += size;
    request->target[request->target_size] = '\0';
    return 0;
}

static int on_field(llhttp_t *parser, const char *data, size_t size) {
    http_request *request = parser->data;
    /* llhttp 8 allows spaces in a name, and proxies disagree on what "Name : value" means. */
    if (memchr(data, ' ', size))
        return stop_with(request, 400);
    if (request->field_size + size <= sizeof request->field)
        memcpy(request->field + request->field_size, data, size);
    request->field_size += size;
    return 0;
}

static bool field_is(const http_request *request, const char *name) {
    return request->field_size == strlen(name) &&
           strncasecmp(request->field, name, request->field_size) == 0;
}

static int on_field_complete(llhttp_t *parser) {
    http_request *request = parser->data;
    if (field_is(request, "host"))
        request->host_headers++;
    request->field_size = 0;
    return 0;
}

static bool is_well_formed(const http_request *request) {
    const llhttp_t *parser = &request->parser;
    bool is_1_1 = parser->http_minor > 0;
    if (request->host_headers > 1 || (is_1_1 && request->host_headers == 0))
        return false;
    return !(parser->flags & F_TRANSFER_ENCODING) || (is_1_1 && (parser->flags & F_CHUNKED));
}

static int on_head_complete(llhttp_t *parser) {
    http_request *request = parser->data;
    if (parser->http_major != 1)
        return stop_with(request, 505);
    if (!is_well_formed(request))
        return stop_with(request, 400);
    if (parser->method != HTTP_GET && parser->method != HTTP_HEAD)
        request->refusal = 405;
    /* No reply depends on a body, so one is never parsed: the connection ends after the reply. */
    bool has_body = parser->content_length > 0 || (parser->flags & F_CHUNKED);
    if (has_body || parser->method == HTTP_CONNECT)
        return stop_with(request, request->refusal);
    request->keep_alive = llhttp_should_keep_alive(parser);
    return 0;
}

static int on_complete(llhttp_t *parser) {
    http_request *request = parser->data;
    request->complete = true;
    request->read_whole = true;
    return HPE_PAUSED;
}

void request_init(http_request *request) {
    static const llhttp_settings_t callbacks = {.on_message_begin = on_begin,
                                                .on_url = on_target,
                                                .on_header_field = on_field,
                                                .on_header_field_complete = on_field_complete,
                                                .on_headers_complete = on_head_complete,
                                                .on_message_complete = on_complete};
    memset(request, 0, offsetof(http_request, target) + 1);
    llhttp_init(&request->parser, HTTP_REQUEST, &callbacks);
    request->parser.data = request;
}

size_t request_feed(http_request *request, const char *data, size_t size) {
    if (size > HEAD_LIMIT - request->head_size)
        size = HEAD_LIMIT - request->head_size;
    llhttp_errno_t outcome = llhttp_execute(&request->parser, data, size);
    if (outcome == HPE_PAUSED)
        return (size_t)(llhttp_get_error_pos(&request->parser) - data);
    request->head_size += size;
    if (request->complete)
        return size;
    if (outcome != HPE_OK)
        request_refuse(request, 400);
    else if (request->head_size == HEAD_LIMIT)
        request_refuse(request, 431);
    return size;
}

bool request_wants_body(const http_request *request) {
    return request->parser.method != HTTP_HEAD;
}
