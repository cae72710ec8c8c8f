/* One loop's cache of recently requested paths.
 *
 * Entries are never revalidated. Instead the whole cache is cleared every 500 ms, and when it is
 * full. A busy file therefore costs two look-ups a second, and any change shows within 500 ms. */
#ifndef HTTP_FILES_CACHE_H
#define HTTP_FILES_CACHE_H

#include "resource.h"

#define CACHE_LIFETIME (500 * PRO_MILLISECOND)

enum {
    CACHE_ENTRY_LIMIT = 4096,
    CACHE_BYTE_LIMIT = 16 * 1024 * 1024
};

/* Zero it, and set `file_limit`. The counts are of the entries that were charged. */
typedef struct cache {
    size_t file_limit; /* open files */
    size_t entries;
    size_t bytes;
    size_t files;
    uint64_t generation; /* how often it was cleared */
    resource *buckets[CACHE_ENTRY_LIMIT];
} cache;

/* Returns a borrowed entry, whose look-up may still be running, or NULL. */
resource *pro__http_cache_find(cache *self, const char *path);

/* Adds and retains a resource as its look-up begins, so that other requests can wait for that
 * look-up. It stays until it is charged or removed, so a path never has two look-ups at once. */
void pro__http_cache_add(cache *self, resource *entry);

/* Ends a look-up that has succeeded, and counts the entry against the limits. If the cache was
 * cleared meanwhile, the entry is removed instead. */
void pro__http_cache_charge(cache *self, resource *entry);

/* Both drop only the cache's reference, so replies in progress keep their resources. Removing ends
 * a look-up that has failed, and does nothing to a resource that is no longer in the cache. */
void pro__http_cache_remove(cache *self, resource *entry);
void pro__http_cache_clear(cache *self);

#endif
