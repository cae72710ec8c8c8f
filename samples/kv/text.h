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

/* Reads a decimal 64-bit integer, spelled as printf would spell it. */
bool text_to_integer(struct text text, int64_t *value);

/* Whether `text` is `word`, which is in capitals, in either case. */
bool text_is(struct text text, const char *word);

#endif
