/* Bodies in memory, and the pieces that they share. */
#include "support/common.h"

#include "files/body.h"

static char *random_bytes(size_t size) {
    char *data = test_alloc(size);
    for (size_t i = 0; i < size; i++)
        data[i] = (char)test_random(256);
    return data;
}

static body body_of(const char *data, size_t size) {
    body made = {0};
    text content = {.allocator = test_allocator(), .data = (char *)data, .size = size};
    CHECK_OK(pro__http_body_fill(&made, &content));
    return made;
}

static void expect_content(const body *self, const char *data, size_t size) {
    size_t offset = 0;
    for (size_t i = 0; i < body_piece_count(self); i++) {
        const body_piece *piece = body_pieces(self)[i];
        CHECK_MEMORY(piece->data, data + offset, piece->size);
        offset += piece->size;
    }
    CHECK_EQ(offset, size);
}

BARE_TEST(body, shares_all_but_the_start_with_one_that_begins_later) {
    piece_store *store = test_alloc(sizeof *store);
    const char *data = random_bytes(2 * MIB);
    body first = body_of(data, 2 * MIB), second = body_of(data + 1000, 2 * MIB - 1000);
    CHECK_OK(pro__http_body_share(&first, store));
    CHECK_OK(pro__http_body_share(&second, store));
    CHECK_LE(store->bytes, 2 * MIB + 256 * KIB);
    pro__http_body_free(&first, store);
    expect_content(&second, data + 1000, 2 * MIB - 1000);
    pro__http_body_free(&second, store);
    CHECK_EQ(store->bytes, 0);
}

BARE_TEST(body, of_a_small_file_is_one_piece_for_all_its_versions) {
    piece_store *store = test_alloc(sizeof *store);
    const char *data = random_bytes(SMALL_BODY_LIMIT);
    body versions[3];
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        versions[i] = body_of(data, SMALL_BODY_LIMIT);
        CHECK_OK(pro__http_body_share(&versions[i], store));
        CHECK_EQ(body_piece_count(&versions[i]), 1);
    }
    CHECK_EQ(store->bytes, SMALL_BODY_LIMIT);
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        pro__http_body_free(&versions[i], store);
}

BARE_TEST(body, is_refused_by_a_full_store_unless_it_adds_little) {
    piece_store *store = test_alloc(sizeof *store);
    const char *data = random_bytes(400 * KIB);
    body bodies[] = {body_of(data, 200 * KIB), body_of(data, 200 * KIB), body_of(data, 100),
                     body_of(data + 200 * KIB, 200 * KIB)};
    CHECK_OK(pro__http_body_share(&bodies[0], store));
    store->bytes += PIECE_STORE_LIMIT;
    CHECK_OK(pro__http_body_share(&bodies[1], store));
    CHECK_OK(pro__http_body_share(&bodies[2], store));
    CHECK_ERROR(pro__http_body_share(&bodies[3], store), PRO_EFULL);
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        pro__http_body_free(&bodies[i], store);
    CHECK_EQ(store->bytes, PIECE_STORE_LIMIT);
}
