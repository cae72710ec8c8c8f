/* The bounds of the cache. */
#include "support/test.h"

#include "files/cache.h"

#include <stdio.h>

/* Stands in for the library's, since these resources belong to no site. */
void pro__http_resource_release(resource *self) {
    CHECK(self->references-- > 0);
}

static resource *begin(cache *self, int number) {
    resource *entry = test_alloc(sizeof *entry + 16);
    snprintf(entry->path, 16, "%d", number);
    entry->references = 1;
    pro__http_cache_add(self, entry);
    CHECK(pro__http_cache_find(self, entry->path) == entry);
    return entry;
}

static resource *add(cache *self, int number, size_t body_size) {
    resource *entry = begin(self, number);
    entry->forms[CODING_IDENTITY].body.size = body_size;
    pro__http_cache_charge(self, entry);
    return entry;
}

/* Adds `count` entries, and returns the most that the cache held at once. */
static size_t most_held(int count, size_t body_size) {
    cache *self = test_alloc(sizeof *self);
    size_t most = 0;
    for (int number = 0; number < count; number++) {
        add(self, number, body_size);
        most = self->entries > most ? self->entries : most;
    }
    return most;
}

BARE_TEST(cache, bounds_its_entries) {
    CHECK_EQ(most_held(2 * CACHE_ENTRY_LIMIT + 1, 1), CACHE_ENTRY_LIMIT);
}

BARE_TEST(cache, bounds_its_bytes) {
    CHECK_EQ(most_held(40, CACHE_BYTE_LIMIT / 16), 15);
}

BARE_TEST(cache, leaves_a_forgotten_entry_to_its_user) {
    cache *self = test_alloc(sizeof *self);
    resource *old = add(self, 1, 1);
    pro__http_cache_clear(self);
    CHECK_EQ(old->references, 1);
    resource *fresh = add(self, 1, 1);
    pro__http_cache_remove(self, old);
    CHECK(pro__http_cache_find(self, "1") == fresh);
}

BARE_TEST(cache, shares_a_slow_look_up_but_does_not_keep_its_result) {
    cache *self = test_alloc(sizeof *self);
    resource *slow = begin(self, 1);
    add(self, 2, 1);
    pro__http_cache_clear(self);
    CHECK(pro__http_cache_find(self, "1") == slow);
    pro__http_cache_charge(self, slow);
    CHECK(!pro__http_cache_find(self, "1"));
    CHECK_EQ(slow->references, 1);
}
