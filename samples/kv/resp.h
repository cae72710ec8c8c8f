/* The Redis protocol (RESP 2): parses commands and formats replies. */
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
    size_t input_size;         /* how much input it needs, as far as it has been parsed */
    const char *error_message; /* if it is MALFORMED */
    size_t count;
    struct text words[COMMAND_WORDS_MAX]; /* they point into the input */
};

/* Parses the command at the start of `input`: an array of strings, or a line of words. A blank line
 * is a command of no words. */
parse_outcome resp_parse(struct text input, struct command *command);

struct reply {
    size_t size;
    char bytes[COMMAND_BYTES_MAX + 32];
};

void reply_status(struct reply *reply, const char *status);
void reply_error(struct reply *reply, const char *message);
void reply_integer(struct reply *reply, int64_t value);
void reply_string(struct reply *reply, struct text text);
void reply_null(struct reply *reply);

#endif
