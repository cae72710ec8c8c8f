#include "request_line.h"

#include "host.h"
#include "target.h"

/* Lower case is rejected, as in nginx. A proxy that ignored case would expect no body after "head".
 */
static bool is_method_byte(char byte) {
    return (byte >= 'A' && byte <= 'Z') || byte == '-' || byte == '_';
}

/* This accepts more than RFC 3986 does, because clients send bytes like the vertical bar and UTF-8
 * unescaped. It rejects white space and "#", because proxies disagree on whether those end a
 * target. */
static bool is_target_byte(char byte) {
    return (unsigned char)byte > ' ' && byte != '\x7F' && byte != '#';
}

static http_method method_named(const char *name, size_t size) {
    static const char *const known[] = {[METHOD_GET] = "GET",
                                        [METHOD_HEAD] = "HEAD",
                                        [METHOD_POST] = "POST",
                                        [METHOD_OPTIONS] = "OPTIONS",
                                        [METHOD_CONNECT] = "CONNECT"};
    for (http_method method = METHOD_GET; method <= METHOD_CONNECT; method++)
        if (strlen(known[method]) == size && memcmp(known[method], name, size) == 0)
            return method;
    return METHOD_OTHER;
}

static bool suits_method(const char *target, size_t size, http_method method) {
    if (method == METHOD_CONNECT)
        return host_is_valid(target, size, true);
    return target_find_path(target) || (method == METHOD_OPTIONS && strcmp(target, "*") == 0);
}

static int save(text *saved, char byte) {
    text_add_bytes(saved, &byte, 1);
    return saved->failed ? 503 : 0;
}

/* Each of these consumes one byte, and returns an error status or 0. */

static int take_method(request_line *line, text *saved, char byte) {
    if (byte == ' ' && line->method_size) {
        line->method = method_named(saved->data, line->method_size);
        line->part = LINE_TARGET;
    } else if (is_method_byte(byte)) {
        line->method_size++;
        line->part = LINE_METHOD;
    } else {
        return 400;
    }
    return save(saved, byte);
}

static int take_target(request_line *line, text *saved, char byte) {
    if (byte == ' ') {
        line->part = LINE_VERSION;
        return save(saved, '\0');
    }
    if (!is_target_byte(byte))
        return 400;
    if (line->target_size == TARGET_LIMIT)
        return 414;
    int error_status = save(saved, byte);
    line->target_size += !error_status;
    return error_status;
}

static int take_version(request_line *line, const text *saved, char byte) {
    static const char form[] = "HTTP/0.0\r\n";
    char expected = form[line->version_size];
    if (expected == '0' ? byte < '0' || byte > '9' : byte != expected)
        return 400;
    line->version[line->version_size++] = byte;
    if (byte != '\n')
        return 0;
    line->part = LINE_ENDED;
    if (line->version[strlen("HTTP/")] != '1')
        return 505;
    const char *target = saved->data + line->method_size + 1;
    return suits_method(target, line->target_size, line->method) ? 0 : 400;
}

static int take(request_line *line, text *saved, char byte) {
    switch (line->part) {
    case LINE_BEFORE:
        if (byte != '\r')
            return take_method(line, saved, byte);
        line->part = LINE_AFTER_CR;
        return 0;
    case LINE_AFTER_CR:
        line->part = LINE_BEFORE;
        return byte == '\n' ? 0 : 400;
    case LINE_METHOD:
        return take_method(line, saved, byte);
    case LINE_TARGET:
        return take_target(line, saved, byte);
    default:
        return take_version(line, saved, byte);
    }
}

size_t request_line_feed(request_line *line, text *saved, const char *data, size_t size) {
    size_t used = 0;
    while (used < size && line->part != LINE_ENDED && !line->error_status)
        line->error_status = take(line, saved, data[used++]);
    return used;
}
