/* A request's method, target and headers, in the same form for every protocol. */
#ifndef PROACTOR_HTTP_HEAD_H
#define PROACTOR_HTTP_HEAD_H

#include "bytes.h"
#include "syntax.h"

/* A string in the head's text. That moves as it grows, so this is an offset. */
typedef struct span {
    uint32_t offset;
    uint32_t size;
} span;

typedef struct header {
    span name;
    span value;
} header;

typedef struct request_head {
    bytes text;    /* NUL-terminated strings; the one at offset 0 is empty */
    bytes headers; /* an array of `header` */
    span method;
    span target;
    char version[sizeof "HTTP/1.1"];
    header inline_headers[20];
    char inline_text[640];
} request_head;

/* The head must not move afterwards. */
static inline void head_init(request_head *head) {
    head->text = BYTES_IN(head->inline_text);
    head->headers = BYTES_IN(head->inline_headers);
    head->method = head->target = (span){0};
    head->version[0] = '\0';
    bytes_put(&head->text, "", 1);
}

static inline void head_free(pro_loop *loop, request_head *head) {
    bytes_free(loop, &head->text);
    bytes_free(loop, &head->headers);
}

static inline char *head_string(const request_head *head, span string) {
    return head->text.data + string.offset;
}

static inline size_t head_count(const request_head *head) {
    return head->headers.size / sizeof(header);
}

static inline header *head_header(const request_head *head, size_t index) {
    return (header *)(void *)head->headers.data + index;
}

static inline bool header_is(const request_head *head, const header *line, const char *name,
                             size_t size) {
    return line->name.size == size &&
           equal_ignoring_case(head_string(head, line->name), name, size);
}

/* Faster, for a name of lower-case letters and hyphens: no other byte of a token folds to those. */
static inline bool header_is_lower(const request_head *head, const header *line, const char *name,
                                   size_t size) {
    if (line->name.size != size)
        return false;
    const char *text = head_string(head, line->name);
    int difference = 0;
    for (size_t i = 0; i < size; i++)
        difference |= (text[i] | 0x20) ^ name[i];
    return !difference;
}

#define HEADER_IS(head, line, literal)                                                             \
    header_is_lower((head), (line), (literal), LITERAL_SIZE(literal))

/* Appends to `string`, which is empty or the last one in the text. False if memory ran out. */
static inline bool head_extend(pro_loop *loop, request_head *head, span *string, const void *data,
                               size_t size) {
    if (!bytes_reserve(loop, &head->text, size + 1))
        return false;
    if (string->size)
        head->text.size--;
    else
        string->offset = (uint32_t)head->text.size;
    string->size += (uint32_t)size;
    bytes_put(&head->text, data, size);
    bytes_put(&head->text, "", 1);
    return true;
}

#endif
