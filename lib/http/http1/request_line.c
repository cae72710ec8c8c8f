/* The request line (RFC 9112, section 3). llhttp is not used for it, since its versions differ in
 * the methods, protocols, white space and bytes of a target that they accept. */
#include "parser.h"

static size_t refuse(head_parser *parser, int status, size_t used) {
    parser_refuse(parser, status);
    return used;
}

/* Saves the first `run` bytes as part of `word`. A space must follow them, if anything does. */
static size_t take_word(head_parser *parser, span *word, const char *data, size_t run,
                        size_t size) {
    if (run && !head_extend(parser->setup->loop, parser->head, word, data, run))
        return refuse(parser, 503, run);
    if (run == size)
        return run;
    if (data[run] != ' ' || !word->size)
        return refuse(parser, 400, run);
    parser->part++;
    return run + 1;
}

static size_t take_method(head_parser *parser, const char *data, size_t size) {
    size_t run = run_in(data, size, IN_METHOD);
    parser->part = HEAD_METHOD;
    return take_word(parser, &parser->head->method, data, run, size);
}

static size_t take_target(head_parser *parser, const char *data, size_t size) {
    size_t room = parser->setup->target_limit - parser->head->target.size;
    size_t run = run_in(data, size, IN_TARGET);
    if (run > room)
        return refuse(parser, 414, take_word(parser, &parser->head->target, data, room, room));
    return take_word(parser, &parser->head->target, data, run, size);
}

static void begin_headers(head_parser *parser, const char *version) {
    request_head *head = parser->head;
    memcpy(head->version, version, sizeof head->version - 1);
    head->version[sizeof head->version - 1] = '\0';
    parser->part = HEAD_LINE_START;
    parser->parsed_size = head->text.size;
    parser->headers = parser->setup->before_headers;
    parser->headers.data = parser;
}

static void end_line(head_parser *parser) {
    const request_head *head = parser->head;
    begin_headers(parser, parser->version);
    if (head->version[LITERAL_SIZE("HTTP/")] != '1')
        parser_refuse(parser, 505);
    else if (!pro__http_target_suits(head_string(head, head->target), head->target.size,
                                     head_string(head, head->method)))
        parser_refuse(parser, 400);
}

static size_t take_version(head_parser *parser, const char *data, size_t size) {
    static const char form[] = "HTTP/0.0\r\n";
    size_t known = parser->version_size;
    size = smaller(size, sizeof parser->version - known);
    for (size_t i = 0; i < size; i++) {
        if (form[known + i] == '0' ? !is_digit(data[i]) : data[i] != form[known + i])
            return refuse(parser, 400, i);
        parser->version[known + i] = data[i];
    }
    parser->version_size += size;
    if (parser->version_size == sizeof parser->version)
        end_line(parser);
    return size;
}

/* Takes the usual line in one step: all of it is there, with a path and HTTP/1.1. Returns 0 for any
 * other. */
static size_t take_usual_line(head_parser *parser, const char *data, size_t size) {
    static const char ending[] = " HTTP/1.1\r\n";
    request_head *head = parser->head;
    size_t method = run_in(data, size, IN_METHOD);
    if (!method || method == LITERAL_SIZE("CONNECT") || size - method < 2 ||
        memcmp(data + method, " /", 2) != 0)
        return 0;
    size_t target = run_in(data + method + 1, size - method - 1, IN_TARGET);
    size_t end = method + 1 + target;
    if (size - end < LITERAL_SIZE(ending) ||
        memcmp(data + end, ending, LITERAL_SIZE(ending)) != 0 ||
        target > parser->setup->target_limit || end >= head->text.capacity - head->text.size)
        return 0;
    head->method = (span){(uint32_t)head->text.size, (uint32_t)method};
    head->target = (span){(uint32_t)(head->text.size + method + 1), (uint32_t)target};
    char *copy = memcpy(head_string(head, head->method), data, end);
    head->text.size += end + 1;
    copy[method] = copy[end] = '\0';
    begin_headers(parser, ending + 1);
    return end + LITERAL_SIZE(ending);
}

static size_t take_start(head_parser *parser, const char *data, size_t size) {
    size_t used = take_usual_line(parser, data, size);
    return used ? used : take_method(parser, data, size);
}

size_t pro__http_feed_request_line(head_parser *parser, const char *data, size_t size) {
    switch (parser->part) {
    case HEAD_BEFORE:
        if (*data != '\r')
            return take_start(parser, data, size);
        parser->part = HEAD_BEFORE_LF;
        return 1;
    case HEAD_BEFORE_LF:
        parser->part = HEAD_BEFORE;
        return *data == '\n' ? 1 : refuse(parser, 400, 1);
    case HEAD_METHOD:
        return take_method(parser, data, size);
    case HEAD_TARGET:
        return take_target(parser, data, size);
    default:
        return take_version(parser, data, size);
    }
}
