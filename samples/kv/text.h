/* Borrowed bytes of any value, with no terminator. */
#ifndef KV_TEXT_H
#define KV_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct text {
    const char *data;
    size_t size;
};

/* Parses a decimal 64-bit integer. It must be in exactly the form that printf writes. */
bool text_to_integer(struct text text, int64_t *value);

/* Whether `text` equals `word`, ignoring case. `word` must be in upper case. */
bool text_is(struct text text, const char *word);

#endif
