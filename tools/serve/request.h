/* Parsing the head of one HTTP/1 request, from bytes that arrive in any pieces. */
#ifndef SERVE_REQUEST_H
#define SERVE_REQUEST_H

#include "server.h"

#include <llhttp.h>

typedef struct http_request {
    llhttp_t parser;
    int refusal;     /* the status that it gets whatever it asks for, or 0 */
    bool begun;      /* more than blank lines has arrived */
    bool complete;   /* it can be answered */
    bool read_whole; /* to its last byte, so what follows is another request */
    bool keep_alive;
    unsigned host_headers;
    size_t head_size;
    size_t field_size;
    char field[32]; /* the start of the name of the header being parsed */
    size_t target_size;
    char target[TARGET_LIMIT + 1];
} http_request;

void request_init(http_request *request);

/* Takes bytes up to the end of the request, and returns how many. */
size_t request_feed(http_request *request, const char *data, size_t size);

/* Gives up on the rest: the request is complete, and gets `status` and a close. */
void request_refuse(http_request *request, int status);

/* Whether the reply carries a body, as all do but those to HEAD. */
bool request_wants_body(const http_request *request);

#endif
