#include "request.h"

#include <strings.h>

_Static_assert(HEAD_LIMIT <= UINT16_MAX, "an offset fits");

/* What on_headers_complete returns to end the message there. */
enum {
    LLHTTP_SKIP_BODY = 1
};

void request_refuse(http_request *request, int status) {
    request->refusal = status;
    request->complete = true;
    request->understood = false;
    request->keep_alive = false;
}

/* The parser stops at any error; `refusal` says why. */
static int stop_with(http_request *request, int status) {
    request_refuse(request, status);
    return -1;
}

static int keep(http_request *request, const char *data, size_t size) {
    text_add_bytes(&request->kept, data, size);
    return request->kept.failed ? stop_with(request, 503) : 0;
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
    if (memchr(data, '\t', size) || memchr(data, '\f', size)) /* llhttp 8 lets these through */
        return stop_with(request, 400);
    int outcome = keep(request, data, size);
    request->target_size = request->kept.size;
    return outcome;
}

static int on_target_complete(llhttp_t *parser) {
    return keep(parser->data, "", 1);
}

static int on_name(llhttp_t *parser, const char *data, size_t size) {
    http_request *request = parser->data;
    /* llhttp 8 allows spaces in a name, and proxies disagree on what "Name : value" means. */
    if (memchr(data, ' ', size))
        return stop_with(request, 400);
    if (request->name_size + size <= sizeof request->name)
        memcpy(request->name + request->name_size, data, size);
    request->name_size += size;
    return 0;
}

static field field_named(const char *name, size_t size) {
#define NAME(literal)                                                                              \
    { (literal), sizeof(literal) - 1 }
    static const struct {
        const char *name;
        size_t size;
    } known[FIELD_OTHER] = {[FIELD_HOST] = NAME("host"),
                            [FIELD_IF_MATCH] = NAME("if-match"),
                            [FIELD_IF_MODIFIED_SINCE] = NAME("if-modified-since"),
                            [FIELD_IF_NONE_MATCH] = NAME("if-none-match"),
                            [FIELD_IF_RANGE] = NAME("if-range"),
                            [FIELD_IF_UNMODIFIED_SINCE] = NAME("if-unmodified-since"),
                            [FIELD_RANGE] = NAME("range"),
                            [FIELD_EXPECT] = NAME("expect"),
                            [FIELD_REFERER] = NAME("referer"),
                            [FIELD_USER_AGENT] = NAME("user-agent")};
#undef NAME
    field which = 0;
    while (which < FIELD_OTHER &&
           (known[which].size != size || strncasecmp(known[which].name, name, size) != 0))
        which++;
    return which;
}

static int on_name_complete(llhttp_t *parser) {
    http_request *request = parser->data;
    if (!request->name_size)
        return stop_with(request, 400);
    field which = field_named(request->name, request->name_size);
    bool repeats = which != FIELD_OTHER && request->offsets[which];
    request->name_size = 0;
    request->current = repeats ? FIELD_OTHER : which;
    request->value_offset = request->kept.size;
    return repeats && which < FIELD_RANGE ? stop_with(request, 400) : 0;
}

static int on_value(llhttp_t *parser, const char *data, size_t size) {
    http_request *request = parser->data;
    return request->current == FIELD_OTHER ? 0 : keep(request, data, size);
}

static int on_value_complete(llhttp_t *parser) {
    http_request *request = parser->data;
    text *kept = &request->kept;
    if (request->current == FIELD_OTHER)
        return 0;
    while (kept->size > request->value_offset &&
           (kept->data[kept->size - 1] == ' ' || kept->data[kept->size - 1] == '\t'))
        kept->size--;
    if (keep(request, "", 1))
        return -1;
    request->offsets[request->current] = (uint16_t)request->value_offset;
    return 0;
}

static bool is_host(const char *host) {
    for (const char *next = host; *next; next++)
        if (*next == '/' || *next == ' ' || *next == '\t' || (*next == '.' && next[1] == '.'))
            return false;
    return *host && *host != ':';
}

static bool is_well_formed(const http_request *request) {
    const llhttp_t *parser = &request->parser;
    const char *host = request_field(request, FIELD_HOST);
    bool is_1_1 = parser->http_minor > 0;
    if (host ? !is_host(host) : is_1_1)
        return false;
    return !(parser->flags & F_TRANSFER_ENCODING) || (is_1_1 && (parser->flags & F_CHUNKED));
}

/* No reply depends on a body. One is skipped if it is short and sure to come, and otherwise the
 * connection ends after the reply. */
static bool can_skip_body(const http_request *request) {
    const llhttp_t *parser = &request->parser;
    if (parser->flags & F_CHUNKED || parser->method == HTTP_CONNECT)
        return false;
    return parser->content_length == 0 ||
           (parser->content_length <= BODY_LIMIT && !request_field(request, FIELD_EXPECT));
}

static int on_head_complete(llhttp_t *parser) {
    http_request *request = parser->data;
    if (parser->http_major != 1)
        return stop_with(request, 505);
    if (!is_well_formed(request))
        return stop_with(request, 400);
    /* As in nginx, a POST first learns whether its file exists. */
    if (parser->method != HTTP_GET && parser->method != HTTP_HEAD && parser->method != HTTP_POST)
        request->refusal = 405;
    if (can_skip_body(request)) {
        request->understood = true;
        request->body_size = (uint32_t)parser->content_length;
        request->keep_alive = llhttp_should_keep_alive(parser);
    }
    return LLHTTP_SKIP_BODY;
}

static int on_complete(llhttp_t *parser) {
    http_request *request = parser->data;
    request->complete = true;
    return HPE_PAUSED;
}

void request_init(http_request *request) {
    static const llhttp_settings_t callbacks = {.on_message_begin = on_begin,
                                                .on_url = on_target,
                                                .on_url_complete = on_target_complete,
                                                .on_header_field = on_name,
                                                .on_header_field_complete = on_name_complete,
                                                .on_header_value = on_value,
                                                .on_header_value_complete = on_value_complete,
                                                .on_headers_complete = on_head_complete,
                                                .on_message_complete = on_complete};
    memset(request, 0, offsetof(http_request, kept));
    request->kept = TEXT_IN(request->room);
    llhttp_init(&request->parser, HTTP_REQUEST, &callbacks);
    request->parser.data = request;
}

void request_free(http_request *request) {
    text_free(&request->kept);
}

/* llhttp 8 joins a line that begins with a space to the one before, where a proxy may not. */
static bool has_folded_line(http_request *request, const char *data, size_t size) {
    for (const char *end = data + size; data < end;) {
        if (request->at_line_start && (*data == ' ' || *data == '\t'))
            return true;
        const char *newline = memchr(data, '\n', (size_t)(end - data));
        request->at_line_start = newline;
        data = newline ? newline + 1 : end;
    }
    return false;
}

/* Whether `data` begins like a request line, though with a method that llhttp has not heard of. */
static bool begins_with_method(const char *data, size_t size) {
    size_t length = 0;
    while (length < size && ((data[length] >= 'A' && data[length] <= 'Z') || data[length] == '-' ||
                             data[length] == '_'))
        length++;
    return length > 0 && size - length >= 2 && memcmp(data + length, " /", 2) == 0;
}

size_t request_feed(http_request *request, const char *data, size_t size) {
    if (size > HEAD_LIMIT - request->head_size)
        size = HEAD_LIMIT - request->head_size;
    llhttp_errno_t outcome = llhttp_execute(&request->parser, data, size);
    if (outcome == HPE_PAUSED)
        size = (size_t)(llhttp_get_error_pos(&request->parser) - data);
    request->head_size += size;
    if (request->complete && outcome != HPE_PAUSED) /* a callback has refused it */
        return size;
    if (outcome != HPE_OK && outcome != HPE_PAUSED)
        request_refuse(request,
                       !request->target_size && begins_with_method(data, size) ? 405 : 400);
    else if (has_folded_line(request, data, size))
        request_refuse(request, 400);
    else if (!request->complete && request->head_size == HEAD_LIMIT)
        request_refuse(request, 431);
    return size;
}
