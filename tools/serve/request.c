/* llhttp splits the headers, checks their bytes and reads Content-Length. Whatever its versions
 * disagree on is decided here instead: line ends, framing and keep-alive. */
#include "request.h"

#include "host.h"

#include <strings.h>

_Static_assert(HEAD_LIMIT <= UINT16_MAX, "an offset fits");

/* What on_headers_complete returns to end the message there. */
enum {
    LLHTTP_SKIP_BODY = 1
};

void request_reject(http_request *request, int status) {
    request->error_status = status;
    request->complete = true;
    request->length_is_known = false;
    request->keep_alive = false;
}

/* The parser stops at any error; `error_status` says why. */
static int stop_with(http_request *request, int status) {
    request_reject(request, status);
    return -1;
}

static int save(http_request *request, const char *data, size_t size) {
    text_add_bytes(&request->saved, data, size);
    return request->saved.failed ? stop_with(request, 503) : 0;
}

/* ---- One header ---- */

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

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

static field field_named(const char *name, size_t size) {
#define NAME(literal)                                                                              \
    { (literal), sizeof(literal) - 1 }
    static const struct {
        const char *name;
        size_t size;
    } known[FIELD_OTHER] = {[FIELD_HOST] = NAME("host"),
                            [FIELD_CONTENT_LENGTH] = NAME("content-length"),
                            [FIELD_CONNECTION] = NAME("connection"),
                            [FIELD_TRANSFER_ENCODING] = NAME("transfer-encoding"),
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

/* Whether the header is a forbidden repeat, or conflicts with an earlier one. */
static bool conflicts(const http_request *request, field which) {
    if (which < FIELD_CONNECTION && request->offsets[which])
        return true;
    return (which == FIELD_CONTENT_LENGTH && request->offsets[FIELD_TRANSFER_ENCODING]) ||
           (which == FIELD_TRANSFER_ENCODING && request->offsets[FIELD_CONTENT_LENGTH]);
}

static int on_name_complete(llhttp_t *parser) {
    http_request *request = parser->data;
    field which = field_named(request->name, request->name_size);
    if (!request->name_size || conflicts(request, which))
        return stop_with(request, 400);
    request->name_size = 0;
    request->current_field = which;
    request->value_offset = request->saved.size + 1;
    return which == FIELD_OTHER ? 0 : save(request, &(char){(char)which}, 1);
}

static int on_value(llhttp_t *parser, const char *data, size_t size) {
    http_request *request = parser->data;
    return request->current_field == FIELD_OTHER ? 0 : save(request, data, size);
}

static int on_value_complete(llhttp_t *parser) {
    http_request *request = parser->data;
    text *saved = &request->saved;
    if (request->current_field == FIELD_OTHER)
        return 0;
    while (saved->size > request->value_offset && is_blank(saved->data[saved->size - 1]))
        saved->size--;
    if (save(request, "", 1))
        return -1;
    if (!request->offsets[request->current_field])
        request->offsets[request->current_field] = (uint16_t)request->value_offset;
    request->current_field = FIELD_OTHER;
    return 0;
}

/* ---- Lists, which may be spread over several lines ---- */

const char *request_next_value(const http_request *request, const char *value) {
    const char *end = request->saved.data + request->saved.size;
    for (const char *next = value + strlen(value) + 1; next < end; next += strlen(next + 1) + 2)
        if (*next == value[-1])
            return next + 1;
    return NULL;
}

typedef struct list_summary {
    size_t matches;
    bool ends_with_match;
} list_summary;

/* Looks for `word` among the header's elements, of which empty ones do not count. */
static list_summary search_list(const http_request *request, field which, const char *word) {
    list_summary found = {0};
    size_t word_size = strlen(word);
    for (const char *value = request_field(request, which); value;
         value = request_next_value(request, value)) {
        for (const char *next = value; *(next += strspn(next, ", \t"));) {
            size_t size = strcspn(next, ",");
            found.ends_with_match = strncasecmp(next, word, word_size) == 0 &&
                                    word_size + strspn(next + word_size, " \t") == size;
            found.matches += found.ends_with_match;
            next += size;
        }
    }
    return found;
}

/* ---- The whole head ---- */

static bool is_well_formed(const http_request *request) {
    const char *host = request_field(request, FIELD_HOST);
    bool is_1_0 = request_line_is_1_0(&request->line);
    if (host ? !host_is_valid(host, strlen(host), false) : !is_1_0)
        return false;
    if (!request_field(request, FIELD_TRANSFER_ENCODING))
        return true;
    list_summary chunked = search_list(request, FIELD_TRANSFER_ENCODING, "chunked");
    return !is_1_0 && chunked.matches == 1 && chunked.ends_with_match;
}

/* No reply depends on the request's body. A short body that the client sends without waiting is
 * skipped. Otherwise the connection closes after the reply. */
static bool can_skip_body(const http_request *request) {
    uint64_t size = request->parser.content_length;
    if (request_field(request, FIELD_TRANSFER_ENCODING) || request->line.method == METHOD_CONNECT)
        return false;
    return size == 0 || (size <= BODY_LIMIT && !request_field(request, FIELD_EXPECT));
}

static bool wants_keep_alive(const http_request *request) {
    if (search_list(request, FIELD_CONNECTION, "close").matches)
        return false;
    return !request_line_is_1_0(&request->line) ||
           search_list(request, FIELD_CONNECTION, "keep-alive").matches;
}

static int on_head_complete(llhttp_t *parser) {
    http_request *request = parser->data;
    if (!is_well_formed(request))
        return stop_with(request, 400);
    /* As in nginx, a POST gets its 405 only after the look-up, so a missing file gives 404. */
    http_method method = request->line.method;
    if (method != METHOD_GET && method != METHOD_HEAD && method != METHOD_POST)
        request->error_status = 405;
    if (can_skip_body(request)) {
        request->length_is_known = true;
        request->body_size = (uint32_t)parser->content_length;
        request->keep_alive = wants_keep_alive(request);
    }
    return LLHTTP_SKIP_BODY;
}

static int on_complete(llhttp_t *parser) {
    http_request *request = parser->data;
    request->complete = true;
    return HPE_PAUSED;
}

/* ---- Feeding ---- */

void request_init(http_request *request) {
    static const llhttp_settings_t callbacks = {.on_header_field = on_name,
                                                .on_header_field_complete = on_name_complete,
                                                .on_header_value = on_value,
                                                .on_header_value_complete = on_value_complete,
                                                .on_headers_complete = on_head_complete,
                                                .on_message_complete = on_complete};
    /* llhttp cannot start at the headers, so it is given a fixed request line first. */
    static const char fixed_request_line[] = "GET / HTTP/1.1\r\n";
    memset(request, 0, offsetof(http_request, saved));
    request->saved = TEXT_IN(request->inline_buffer);
    request->current_field = FIELD_OTHER;
    request->last_byte = '\n';
    llhttp_init(&request->parser, HTTP_REQUEST, &callbacks);
    llhttp_set_lenient_transfer_encoding(&request->parser, 1); /* is_well_formed checks it */
    request->parser.data = request;
    llhttp_execute(&request->parser, fixed_request_line, strlen(fixed_request_line));
}

void request_free(http_request *request) {
    text_free(&request->saved);
}

/* Proxies disagree on a CR or LF that stands alone, and on a line that begins with a blank. */
static bool may_follow(char last, char byte) {
    return (last == '\r') == (byte == '\n') && !(last == '\n' && is_blank(byte));
}

/* Consumes at least one byte. It stops after a line end, and before or after a tab. */
static size_t feed_headers(http_request *request, const char *data, size_t size) {
    size_t used = 0;
    for (char last = request->last_byte; used < size && may_follow(last, data[used]);) {
        last = data[used++];
        if (last == '\n' || last == '\t' || (used < size && data[used] == '\t'))
            break;
    }
    if (!used) {
        request_reject(request, 400);
        return 1;
    }
    request->last_byte = data[used - 1];
    /* A tab is fed alone, and as a space in Content-Length, where some versions of llhttp reject
     * it. */
    bool pads_length = *data == '\t' && request->current_field == FIELD_CONTENT_LENGTH;
    llhttp_errno_t outcome = llhttp_execute(&request->parser, pads_length ? " " : data, used);
    if (outcome != HPE_OK && !request->complete)
        request_reject(request, 400);
    return used;
}

size_t request_feed(http_request *request, const char *data, size_t size) {
    if (size > HEAD_LIMIT - request->head_size)
        size = HEAD_LIMIT - request->head_size;
    size_t used = request_line_feed(&request->line, &request->saved, data, size);
    if (request->line.error_status)
        request_reject(request, request->line.error_status);
    while (used < size && !request->complete)
        used += feed_headers(request, data + used, size - used);
    request->head_size += used;
    if (!request->complete && request->head_size == HEAD_LIMIT)
        request_reject(request, 431);
    return used;
}
