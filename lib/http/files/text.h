/* A growable byte buffer, with functions that escape untrusted bytes for URLs and HTML. */
#ifndef HTTP_FILES_TEXT_H
#define HTTP_FILES_TEXT_H

#include <proactor/loop.h>

#include <string.h>

/* Zero it and set `allocator`. It has no terminator unless one is added. */
typedef struct text {
    const pro_allocator *allocator;
    char *data;
    size_t size;
    size_t capacity;
    bool failed; /* an append failed for lack of memory; check once, at the end */
} text;

/* Leaves it empty. */
void pro__http_text_free(text *self);

/* Makes room for `size` more bytes. */
bool pro__http_text_grow(text *self, size_t size);

void pro__http_text_add_bytes(text *self, const void *bytes, size_t size);

static inline void text_add(text *self, const char *string) {
    pro__http_text_add_bytes(self, string, strlen(string));
}

/* Adds a NUL. Returns the string, or NULL if an append has failed. */
static inline const char *text_finish(text *self) {
    pro__http_text_add_bytes(self, "", 1);
    return self->failed ? NULL : self->data;
}

/* Percent-encodes all but letters, digits and the bytes in `plain`. */
void pro__http_text_add_url(text *self, const char *string, const char *plain);

/* Adds the target that names the decoded `path` as a folder and keeps the query of `target`,
 * encoded so that it is safe in a header. */
void pro__http_text_add_folder_target(text *self, const char *path, const char *target);

/* For an element or a quoted attribute. Control characters, those that turn the direction of
 * writing, and bytes that are not UTF-8 become U+FFFD. */
void pro__http_text_add_html(text *self, const char *string);

#endif
