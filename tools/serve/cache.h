/* One loop's cache of recently requested paths.
 *
 * Entries are never revalidated. Instead the whole cache is cleared every 500 ms, and when it is
 * full. A busy file therefore costs two look-ups a second, and any change shows within 500 ms. */
#ifndef SERVE_CACHE_H
#define SERVE_CACHE_H

#include "resource.h"

#define CACHE_LIFETIME (500 * PRO_MILLISECOND)

enum {
    CACHE_ENTRY_LIMIT = 4096,
    CACHE_BYTE_LIMIT = 16 * 1024 * 1024,
    CACHE_FILE_LIMIT = 256
};

/* Zero it, and set the first two fields. Destroying the loop empties it. */
typedef struct cache {
    pro_loop *loop;
    size_t file_limit; /* open files */
    size_t entries;
    size_t bytes;
    size_t files;
    pro_op expiry;
    resource *buckets[CACHE_ENTRY_LIMIT];
} cache;

/* Returns a borrowed entry, whose look-up may still be running, or NULL. */
resource *cache_find(cache *self, const char *path);

/* Adds and retains a resource as its look-up begins, so that other requests can wait for that
 * look-up. */
void cache_add(cache *self, resource *entry);

/* Counts a resource's memory and open file against the limits, once its look-up has ended. */
void cache_charge(cache *self, resource *entry);

/* Both drop only the cache's reference, so replies in progress keep their resources. */
void cache_remove(cache *self, resource *entry);
void cache_clear(cache *self);

#endif
