/* Bodies that are kept in memory, without a second copy of the same bytes.
 *
 * A slow client holds its reply's body long after the cache has dropped it and made another. So a
 * body is cut into pieces, and a loop keeps only one piece for each content. The cuts depend on the
 * bytes around them and not on offsets, so two versions of a listing share every piece but those
 * in which they differ. */
#ifndef HTTP_FILES_BODY_H
#define HTTP_FILES_BODY_H

#include "text.h"

enum {
    /* Files up to this size are kept in memory, as one piece, because one write costs less than a
     * write and a pro_send_file. */
    SMALL_BODY_LIMIT = 32 * 1024,
    /* While a loop holds this much, it refuses a body that would add more than a small one. */
    PIECE_STORE_LIMIT = 64 * 1024 * 1024,
    PIECE_BUCKETS = 1024
};

typedef struct body_piece {
    struct body_piece *next; /* in its bucket */
    size_t references;       /* 0 until it is in a store */
    size_t hash;
    size_t size;
    char data[];
} body_piece;

/* One loop's pieces. Zeroed, it is empty. */
typedef struct piece_store {
    size_t bytes;
    body_piece *buckets[PIECE_BUCKETS];
} piece_store;

/* Zeroed, it is empty. */
typedef struct body {
    text pieces; /* of body_piece * */
    size_t size;
} body;

static inline body_piece **body_pieces(const body *self) {
    return (body_piece **)(void *)self->pieces.data;
}

static inline size_t body_piece_count(const body *self) {
    return self->pieces.size / sizeof(body_piece *);
}

/* Copies `content` into an empty body, with the same allocator. Gives 0 or PRO_ENOMEM. Any thread.
 */
int pro__http_body_fill(body *self, const text *content);

/* Replaces the pieces that the store already has, and adds the others to it. Gives 0 or PRO_EFULL.
 */
int pro__http_body_share(body *self, piece_store *store);

/* Leaves it empty. */
void pro__http_body_free(body *self, piece_store *store);

#endif
