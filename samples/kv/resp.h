/* The Redis protocol (RESP 2): parsing a command, and spelling a reply. */
#ifndef KV_RESP_H
#define KV_RESP_H

#include "text.h"

enum {
    COMMAND_WORDS_MAX = 1024,
    COMMAND_BYTES_MAX = 1 << 20
};

typedef enum parse_outcome {
    PARSED,
    INCOMPLETE,
    MALFORMED
} parse_outcome;

struct command {
    size_t size;           /* on the wire; if it is INCOMPLETE, the least that it can be */
    const char *complaint; /* if it is MALFORMED */
    size_t count;
    struct text words[COMMAND_WORDS_MAX]; /* they point into the input */
};

/* Finds an array of strings or a line of words at the front of `input`. A blank line has none. */
parse_outcome resp_parse(struct text input, struct command *command);

struct reply {
    size_t size;
    char bytes[COMMAND_BYTES_MAX + 32];
};

void reply_status(struct reply *reply, const char *status);
void reply_error(struct reply *reply, const char *message);
void reply_integer(struct reply *reply, int64_t value);
void reply_string(struct reply *reply, struct text text);
void reply_nothing(struct reply *reply);

#endif
