#include "body.h"

#define HASH_FACTOR UINT64_C(0x9E3779B97F4A7C15)

enum {
    LARGEST_PIECE = 128 * 1024,
    CUT_BITS = 14 /* past its least size, a piece goes on for 16 KiB on average */
};

static uint64_t mix(uint64_t value) {
    value *= HASH_FACTOR;
    return value ^ value >> 32;
}

static size_t hash_of(const char *data, size_t size) {
    uint64_t hash = size;
    for (uint64_t word; size >= sizeof word; data += sizeof word, size -= sizeof word) {
        memcpy(&word, data, sizeof word);
        hash = mix(hash ^ word);
    }
    while (size--)
        hash = mix(hash ^ (unsigned char)*data++);
    return (size_t)hash;
}

/* Content-defined chunking with a gear hash, which depends only on the last 64 bytes. */
static size_t size_of_first_piece(const char *data, size_t size) {
    size_t most = size < LARGEST_PIECE ? size : LARGEST_PIECE;
    uint64_t recent = 0;
    for (size_t end = SMALL_BODY_LIMIT - 64; end < most; end++) {
        recent = recent * 2 + mix((unsigned char)data[end]);
        if (end >= SMALL_BODY_LIMIT && mix(recent) >> (64 - CUT_BITS) == 0)
            return end;
    }
    return most;
}

int pro__http_body_fill(body *self, const text *content) {
    const pro_allocator *allocator = self->pieces.allocator = content->allocator;
    while (self->size < content->size) {
        const char *data = content->data + self->size;
        size_t size = size_of_first_piece(data, content->size - self->size);
        body_piece *piece = pro__http_text_grow(&self->pieces, sizeof(body_piece *))
                                ? allocator->allocate(allocator->state, sizeof *piece + size)
                                : NULL;
        if (!piece)
            return PRO_ENOMEM;
        *piece = (body_piece){.hash = hash_of(data, size), .size = size};
        memcpy(piece->data, data, size);
        pro__http_text_add_bytes(&self->pieces, &piece, sizeof(body_piece *));
        self->size += size;
    }
    return 0;
}

static void free_piece(const body *owner, body_piece *piece) {
    const pro_allocator *allocator = owner->pieces.allocator;
    allocator->release(allocator->state, piece, sizeof *piece + piece->size);
}

static bool is_equal(const body_piece *first, const body_piece *second) {
    return first == second || (first->hash == second->hash && first->size == second->size &&
                               memcmp(first->data, second->data, first->size) == 0);
}

/* The link to the stored piece that equals `piece`, or the end of its bucket. */
static body_piece **link_to_equal(piece_store *store, const body_piece *piece) {
    body_piece **link = &store->buckets[piece->hash % PIECE_BUCKETS];
    while (*link && !is_equal(*link, piece))
        link = &(*link)->next;
    return link;
}

int pro__http_body_share(body *self, piece_store *store) {
    size_t held = store->bytes;
    body_piece **pieces = body_pieces(self);
    for (size_t i = 0; i < body_piece_count(self); i++) {
        body_piece **link = link_to_equal(store, pieces[i]);
        if (*link) {
            free_piece(self, pieces[i]);
            pieces[i] = *link;
        } else {
            *link = pieces[i];
            store->bytes += pieces[i]->size;
        }
        pieces[i]->references++;
    }
    return held >= PIECE_STORE_LIMIT && store->bytes - held > SMALL_BODY_LIMIT ? PRO_EFULL : 0;
}

void pro__http_body_free(body *self, piece_store *store) {
    for (size_t i = 0; i < body_piece_count(self); i++) {
        body_piece *piece = body_pieces(self)[i];
        if (piece->references == 1) {
            *link_to_equal(store, piece) = piece->next;
            store->bytes -= piece->size;
        }
        if (piece->references <= 1)
            free_piece(self, piece);
        else
            piece->references--;
    }
    pro__http_text_free(&self->pieces);
    self->size = 0;
}
