/* HTTP/1. A connection has one exchange at a time, in its `state`, and none while it is idle. The
 * next request waits in the input, so pipelined ones are answered in order and cannot pile up. */
#ifndef PROACTOR_HTTP_HTTP1_H
#define PROACTOR_HTTP_HTTP1_H

#include "chunked.h"
#include "exchange.h"

typedef struct http1_exchange {
    pro_http_exchange common;

    pro_time read_due;  /* of the read that waits */
    pro_time watch_due; /* of the write in flight */
    uint64_t body_left; /* PRO_HTTP_UNKNOWN_SIZE until a chunked body has ended */
    size_t head_start;  /* where the reply's unsent head begins in the output; 0 if there is none */
    size_t prefix_size; /* the bytes of the write in flight that come before those of the body */
    bool is_chunked;    /* the reply */
    bool is_chunk_open; /* its size has been sent */
    bool owes_line_end; /* after a chunk that came from a file */
    bool has_sent_last_chunk;
    bool wants_continue; /* "100 Continue" is to be sent */
    bool keeps_alive;    /* as the reply says */
    bool is_brief;       /* it is one small write, so it ends about when it was committed */
    bool is_writing;
    bool is_writing_part;
    pro_op writing;

    /* What follows is not zeroed. */
    head_parser parser;
    char chunk_line[NUMBER_SIZE_MAX + LITERAL_SIZE("\r\n\r\n")];
    chunk_decoder *chunks; /* for a chunked body */
} http1_exchange;

static inline http1_exchange *http1_of(pro_http_exchange *exchange) {
    return CONTAINER_OF(exchange, http1_exchange, common);
}

static inline void http1_update_due(http1_exchange *self) {
    connection *client = self->common.connection;
    if (!client->over_limit)
        connection_set_due(client, earlier(self->read_due, self->watch_due));
}

/* The whole reply has been written. Calls the program. */
void pro__http1_finish(http1_exchange *self);

/* Whether the connection can go on to another request if the rest of the body is not read. */
bool pro__http1_can_skip_body(const http1_exchange *self);

/* Whether a whole reply with status 200 would say that the connection stays open. */
bool pro__http1_would_keep_alive(pro_http_exchange *exchange);

/* In place of pro__http1_commit, where the output is that of an earlier such reply. */
void pro__http1_commit_copied(pro_http_exchange *exchange);

void pro__http1_commit(pro_http_exchange *exchange);
void pro__http1_send(pro_http_exchange *exchange);
pro_result pro__http1_take(pro_http_exchange *exchange, char *data, size_t size);

#endif
