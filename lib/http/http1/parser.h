/* Parsing the head of one HTTP/1 request, from bytes that arrive in any pieces. */
#ifndef PROACTOR_HTTP_PARSER_H
#define PROACTOR_HTTP_PARSER_H

#include "head.h"

#include <llhttp.h>

/* What the parsers of one loop share. */
typedef struct parser_setup {
    pro_loop *loop;
    size_t head_limit;
    size_t target_limit;
    llhttp_t before_headers; /* llhttp cannot start at the headers, so each parser copies this */
} parser_setup;

typedef enum head_part {
    HEAD_BEFORE, /* empty lines may come first */
    HEAD_BEFORE_LF,
    HEAD_METHOD,
    HEAD_TARGET,
    HEAD_VERSION,
    HEAD_LINE_START,
    HEAD_LINE,
    HEAD_LINE_LF,
    HEAD_LAST_LF,
    HEAD_ENDED
} head_part;

/* What a head says about its body and its connection. */
typedef struct head_framing {
    uint64_t body_size; /* or PRO_HTTP_UNKNOWN_SIZE, if it is chunked */
    bool is_1_0;        /* any later minor version counts as 1.1 */
    bool keep_alive;
    bool has_other_coding; /* besides chunked */
    bool has_expectation;
    bool expects_continue;
} head_framing;

typedef struct head_parser {
    const parser_setup *setup;
    request_head *head;
    head_part part;
    int refusal;        /* the status to reply with, or 0 */
    size_t size;        /* of the head so far */
    size_t parsed_size; /* of the head's text that llhttp has seen */
    size_t version_size;
    char version[LITERAL_SIZE("HTTP/1.1\r\n")];
    bool has_tab;
    head_framing framing; /* once it has ended with no refusal */
    llhttp_t headers;
} head_parser;

void pro__http_parser_set_up(parser_setup *setup, pro_loop *loop, size_t head_limit,
                             size_t target_limit);

static inline void parser_init(head_parser *parser, const parser_setup *setup, request_head *head) {
    memset(parser, 0, offsetof(head_parser, headers));
    parser->setup = setup;
    parser->head = head;
}

/* Consumes bytes up to the end of the head or a refusal, and returns how many. */
size_t pro__http_parser_feed(head_parser *parser, const char *data, size_t size);

static inline void parser_refuse(head_parser *parser, int status) {
    parser->refusal = status;
    parser->part = HEAD_ENDED;
}

/* Whether more than empty lines has arrived. */
static inline bool parser_has_begun(const head_parser *parser) {
    return parser->head->method.size;
}

/* The two halves of pro__http_parser_feed. Each consumes at least a byte, or refuses the head. */
size_t pro__http_feed_request_line(head_parser *parser, const char *data, size_t size);
size_t pro__http_feed_headers(head_parser *parser, const char *data, size_t size);

/* Checks a whole head, and fills in `framing`. False if it is malformed or ambiguous. As after any
 * other fault, the headers from a forbidden repeat on are dropped. */
bool pro__http_read_framing(request_head *head, uint64_t length, head_framing *framing);

#endif
