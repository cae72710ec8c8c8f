/* The bounds of proactor-serve's cache. */
#include "support/test.h"

#include "cache.h"

#include <stdio.h>

static cache *new_cache(pro_loop *loop) {
    cache *self = test_alloc(sizeof *self);
    self->loop = loop;
    return self;
}

static resource *add(cache *self, int number, size_t body_size) {
    char path[16];
    snprintf(path, sizeof path, "%d", number);
    resource *entry = resource_create(path);
    CHECK(entry && text_grow(&entry->body, body_size));
    cache_add(self, entry);
    CHECK(cache_find(self, path) == entry);
    cache_charge(self, entry);
    return entry;
}

/* Adds `count` entries, and returns the most that the cache held at once. */
static size_t most_held(cache *self, int count, size_t body_size) {
    size_t most = 0;
    for (int number = 0; number < count; number++) {
        resource_release(add(self, number, body_size));
        most = self->entries > most ? self->entries : most;
    }
    return most;
}

TEST(cache, bounds_its_entries) {
    CHECK_EQ(most_held(new_cache(loop), 2 * CACHE_ENTRY_LIMIT + 1, 1), CACHE_ENTRY_LIMIT);
}

TEST(cache, bounds_its_bytes) {
    CHECK_EQ(most_held(new_cache(loop), 40, CACHE_BYTE_LIMIT / 16), 15);
}

TEST(cache, leaves_a_forgotten_entry_to_its_user) {
    cache *self = new_cache(loop);
    resource *old = add(self, 1, 1);
    cache_clear(self);
    CHECK_EQ(old->references, 1);
    resource *fresh = add(self, 1, 1);
    cache_remove(self, old);
    CHECK(cache_find(self, "1") == fresh);
    resource_release(old);
    resource_release(fresh);
}
