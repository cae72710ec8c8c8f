#include "cache.h"

/* FNV-1a. Failed look-ups are not cached, so clients cannot build a long chain out of made-up
 * paths. */
static resource **bucket_of(cache *self, const char *path) {
    uint32_t hash = 2166136261U;
    for (; *path; path++)
        hash = (hash ^ (unsigned char)*path) * 16777619U;
    return &self->buckets[(hash ^ hash >> 16) % CACHE_ENTRY_LIMIT];
}

/* Returns the pointer that links to `entry`, or NULL if it is no longer in the cache. */
static resource **link_to(cache *self, const resource *entry) {
    resource **link = bucket_of(self, entry->path);
    while (*link && *link != entry)
        link = &(*link)->next;
    return *link ? link : NULL;
}

static void drop(cache *self, resource **link) {
    resource *entry = *link;
    *link = entry->next;
    self->entries--;
    resource_release(entry);
}

void cache_clear(cache *self) {
    for (resource **bucket = self->buckets; self->entries; bucket++)
        while (*bucket)
            drop(self, bucket);
    self->bytes = 0;
    self->files = 0;
}

static void on_expired(pro_op *op, pro_result result, void *arg) {
    (void)op, (void)result;
    cache_clear(arg);
}

resource *cache_find(cache *self, const char *path) {
    resource *entry = *bucket_of(self, path);
    while (entry && strcmp(entry->path, path) != 0)
        entry = entry->next;
    return entry;
}

void cache_add(cache *self, resource *entry) {
    if (self->entries == CACHE_ENTRY_LIMIT)
        cache_clear(self);
    resource **bucket = bucket_of(self, entry->path);
    entry->references++;
    entry->next = *bucket;
    *bucket = entry;
    self->entries++;
    if (!pro_in_flight(&self->expiry))
        pro_submit(self->loop, &self->expiry, pro_background(pro_sleep(CACHE_LIFETIME)), on_expired,
                   self);
}

void cache_charge(cache *self, resource *entry) {
    if (!link_to(self, entry))
        return;
    self->bytes += sizeof *entry + strlen(entry->path) + entry->body.capacity;
    self->files += entry->file != NULL;
    if (self->bytes > CACHE_BYTE_LIMIT || self->files > self->file_limit)
        cache_clear(self);
}

void cache_remove(cache *self, resource *entry) {
    resource **link = link_to(self, entry);
    if (link)
        drop(self, link);
}
