/* A growable byte buffer, with functions that escape untrusted bytes for URLs, HTML and logs. */
#ifndef SERVE_TEXT_H
#define SERVE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Zeroed, it is empty. It has no terminator unless one is added. */
typedef struct text {
    char *data;
    size_t size;
    size_t capacity;
    bool on_heap;
    bool failed; /* an append failed for lack of memory; check once, at the end */
} text;

/* An empty text that uses `array` for as long as it fits there. */
#define TEXT_IN(array) ((text){.data = (array), .capacity = sizeof(array)})

/* Leaves it zeroed. */
void text_free(text *self);

/* Makes room for `size` more bytes. */
bool text_grow(text *self, size_t size);

static inline void text_add_bytes(text *self, const void *bytes, size_t size) {
    if (size && (size <= self->capacity - self->size || text_grow(self, size))) {
        memcpy(self->data + self->size, bytes, size);
        self->size += size;
    }
}

static inline void text_add(text *self, const char *string) {
    text_add_bytes(self, string, strlen(string));
}

void text_add_number(text *self, uint64_t number);

/* Percent-encodes all but letters, digits and the bytes in `plain`. */
void text_add_url(text *self, const char *bytes, size_t size, const char *plain);

/* For an element or a quoted attribute. Control characters, those that turn the direction of
 * writing, and bytes that are not UTF-8 become U+FFFD. */
void text_add_html(text *self, const char *string);

/* For a quoted field of a log: quotes, backslashes and all but printable ASCII become \xHH. */
void text_add_logged(text *self, const char *bytes, size_t size);

#endif
