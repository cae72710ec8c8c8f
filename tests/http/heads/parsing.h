/* Running the parser of heads by itself. */
#ifndef TESTS_HTTP_HEADS_PARSING_H
#define TESTS_HTTP_HEADS_PARSING_H

#include "http1/parser.h"

enum {
    HEAD_LIMIT = 32 * 1024,
    TARGET_LIMIT = 8 * 1024
};

typedef struct parsed {
    parser_setup setup;
    request_head head;
    head_parser parser;
} parsed;

/* Feeds `data` in pieces of `piece` bytes until the head has ended. Returns how many it took. */
size_t parse(parsed *self, const char *data, size_t size, size_t piece);

void parsed_free(parsed *self);

#endif
