/* The resources that one loop has looked up lately.
 *
 * Nothing is ever revalidated. Twice a second, or when it is full, the cache forgets everything, so
 * a busy file costs two look-ups a second and no kind of change can go unnoticed for longer.
 */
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

/* Borrowed, and perhaps not ready yet. NULL if there is none. */
resource *cache_find(cache *self, const char *path);

/* Takes a reference to a resource whose look-up begins, so that others can wait for the same. */
void cache_add(cache *self, resource *entry);

/* Counts what a resource holds now that its look-up has ended. */
void cache_charge(cache *self, resource *entry);

/* Both leave resources to those who still use them. */
void cache_remove(cache *self, resource *entry);
void cache_clear(cache *self);

#endif
