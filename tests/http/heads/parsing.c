#include "parsing.h"

#include <stdlib.h>

/* The parser has no loop here. Its memory is malloc's, so that a sanitizer sees every overrun. */
bool pro__http_bytes_grow(pro_loop *loop, bytes *self, size_t more) {
    (void)loop;
    size_t capacity = 2 * (self->size + more);
    bytes grown = {.data = malloc(capacity), .capacity = capacity, .allocated = true};
    if (!grown.data)
        return false;
    bytes_put(&grown, self->data, self->size);
    if (self->allocated)
        free(self->data);
    *self = grown;
    return true;
}

size_t parse(parsed *self, const char *data, size_t size, size_t piece) {
    pro__http_parser_set_up(&self->setup, NULL, HEAD_LIMIT, TARGET_LIMIT);
    head_init(&self->head);
    parser_init(&self->parser, &self->setup, &self->head);
    size_t used = 0;
    while (used < size && self->parser.part != HEAD_ENDED)
        used += pro__http_parser_feed(&self->parser, data + used, smaller(size - used, piece));
    return used;
}

void parsed_free(parsed *self) {
    if (self->head.text.allocated)
        free(self->head.text.data);
    if (self->head.headers.allocated)
        free(self->head.headers.data);
}
