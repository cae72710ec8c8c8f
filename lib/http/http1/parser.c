/* llhttp splits the headers, checks their bytes and reads Content-Length. It is given only whole
 * header lines, from the head's own text. Whatever its versions disagree on is decided
 * elsewhere: line ends and the end of the head here, and the meaning of headers in framing.c. */
#include "parser.h"

enum {
    LLHTTP_STOP = -1
};

static span span_of(const head_parser *parser, const char *data, size_t size) {
    return (span){(uint32_t)(data - parser->head->text.data), (uint32_t)size};
}

static int on_name(llhttp_t *headers, const char *data, size_t size) {
    head_parser *parser = headers->data;
    /* llhttp 8 allows spaces in a name, and proxies disagree on what "Name : value" means. */
    if (!size || data[size] != ':' || skip_in(data, IN_TOKEN) != data + size)
        return LLHTTP_STOP;
    header line = {.name = span_of(parser, data, size)};
    if (bytes_add(parser->setup->loop, &parser->head->headers, &line, sizeof line))
        return 0;
    parser->refusal = 503;
    return LLHTTP_STOP;
}

static int on_value(llhttp_t *headers, const char *data, size_t size) {
    const head_parser *parser = headers->data;
    const request_head *head = parser->head;
    if (!head_count(head))
        return LLHTTP_STOP;
    while (size && is_blank(data[size - 1]))
        size--;
    if (size)
        head_header(head, head_count(head) - 1)->value = span_of(parser, data, size);
    return 0;
}

void pro__http_parser_set_up(parser_setup *setup, pro_loop *loop, size_t head_limit,
                             size_t target_limit) {
    static const llhttp_settings_t callbacks = {.on_header_field = on_name,
                                                .on_header_value = on_value};
    static const char request_line[] = "GET / HTTP/1.1\r\n";
    setup->loop = loop;
    setup->head_limit = head_limit;
    setup->target_limit = target_limit;
    llhttp_init(&setup->before_headers, HTTP_REQUEST, &callbacks);
    llhttp_set_lenient_transfer_encoding(&setup->before_headers, 1); /* framing.c checks it */
    llhttp_execute(&setup->before_headers, request_line, LITERAL_SIZE(request_line));
}

/* Some versions of llhttp reject a tab around a length. */
static void replace_tabs_in_lengths(char *lines, const char *end) {
    static const char name[] = "content-length:";
    for (char *next = lines; next < end; next++) {
        bool is_length = equal_ignoring_case(next, name, LITERAL_SIZE(name));
        for (; *next != '\n'; next++)
            if (is_length && *next == '\t')
                *next = ' ';
    }
}

/* A log must not show the valid start of a malformed value as if it were all. */
static void drop_header_at(request_head *head, const char *fault) {
    const char *line = head_string(head, head_header(head, head_count(head) - 1)->name);
    if (fault >= line && !memchr(line, '\n', (size_t)(fault - line)))
        head->headers.size -= sizeof(header);
}

/* Parses the head's text up to `end`, which follows a line end. */
static void parse_lines(head_parser *parser, size_t end) {
    request_head *head = parser->head;
    char *lines = head->text.data + parser->parsed_size;
    bool has_ended = parser->part == HEAD_ENDED;
    size_t size = end - parser->parsed_size - (has_ended ? LITERAL_SIZE("\r\n") : 0);
    size_t first = head_count(head);
    parser->parsed_size = end;
    if (parser->has_tab)
        replace_tabs_in_lengths(lines, lines + size);
    bool is_valid = llhttp_execute(&parser->headers, lines, size) == HPE_OK;
    if (!is_valid && head_count(head) > first)
        drop_header_at(head, llhttp_get_error_pos(&parser->headers));
    for (size_t i = first; i < head_count(head); i++) {
        const header *line = head_header(head, i);
        head_string(head, line->name)[line->name.size] = '\0';
        head_string(head, line->value)[line->value.size] = '\0';
    }
    if (is_valid && has_ended)
        is_valid = pro__http_read_framing(head, parser->headers.content_length, &parser->framing);
    if (!is_valid)
        parser_refuse(parser, parser->refusal ? parser->refusal : 400);
}

/* Skips the bytes above CR, eight at a time while it can. It stops at the last byte, if not before.
 */
static size_t skip_text(const char *data, size_t used, size_t size) {
    const uint64_t ones = UINT64_MAX / 0xFF;
    for (uint64_t word; size - used > sizeof word; used += sizeof word) {
        memcpy(&word, data + used, sizeof word);
        if ((word - ones * ('\r' + 1)) & ~word & ones * 0x80)
            break;
    }
    while (used + 1 < size && (unsigned char)data[used] > '\r')
        used++;
    return used;
}

/* Returns the size of the lines at `data` that are whole and have no tab or fault. */
static size_t skip_usual_lines(const char *data, size_t size) {
    size_t used = 0;
    while (used < size && is_in(data[used], IN_TOKEN)) {
        size_t end = skip_text(data, used, size);
        if (size - end < 2 || memcmp(data + end, "\r\n", 2) != 0)
            break;
        used = end + 2;
    }
    return used;
}

/* Proxies disagree on a CR or LF that stands alone, and on a line that begins with a blank. Returns
 * how many bytes are free of those, up to the end of the head. `whole` gets how many of them end
 * with a line. */
static size_t scan_lines(head_parser *parser, const char *data, size_t size, size_t *whole) {
    head_part part = parser->part;
    size_t used = *whole = part == HEAD_LINE_START ? skip_usual_lines(data, size) : 0;
    if (used && size - used >= 2 && memcmp(data + used, "\r\n", 2) == 0) {
        part = HEAD_ENDED;
        *whole = used += 2;
    }
    for (; used < size && part != HEAD_ENDED; used++) {
        if (part == HEAD_LINE)
            used = skip_text(data, used, size);
        char byte = data[used];
        if ((byte == '\n') != (part >= HEAD_LINE_LF) ||
            (part == HEAD_LINE_START && (is_blank(byte) || byte == ':')))
            break;
        if (byte == '\n') {
            part = part == HEAD_LAST_LF ? HEAD_ENDED : HEAD_LINE_START;
            *whole = used + 1;
        } else if (byte == '\r') {
            part = part == HEAD_LINE_START ? HEAD_LAST_LF : HEAD_LINE_LF;
        } else {
            part = HEAD_LINE;
            parser->has_tab |= byte == '\t';
        }
    }
    parser->part = part;
    return used;
}

size_t pro__http_feed_headers(head_parser *parser, const char *data, size_t size) {
    bytes *text = &parser->head->text;
    size_t whole;
    size_t used = scan_lines(parser, data, size, &whole);
    if (!bytes_add(parser->setup->loop, text, data, used))
        parser_refuse(parser, 503);
    else if (whole)
        parse_lines(parser, text->size - used + whole);
    if (used == size || parser->part == HEAD_ENDED)
        return used;
    if (parser->part == HEAD_LINE_START && is_blank(data[used]) && head_count(parser->head))
        parser->head->headers.size -= sizeof(header); /* its value goes on in a folded line */
    parser_refuse(parser, 400);
    return used;
}

size_t pro__http_parser_feed(head_parser *parser, const char *data, size_t size) {
    size = smaller(size, parser->setup->head_limit - parser->size);
    size_t used = 0;
    while (used < size && parser->part < HEAD_LINE_START)
        used += pro__http_feed_request_line(parser, data + used, size - used);
    if (used < size && parser->part != HEAD_ENDED)
        used += pro__http_feed_headers(parser, data + used, size - used);
    parser->size += used;
    if (parser->part != HEAD_ENDED && parser->size == parser->setup->head_limit)
        parser_refuse(parser, 431);
    return used;
}
