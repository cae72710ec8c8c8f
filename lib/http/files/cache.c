#include "cache.h"

/* FNV-1a. Failed look-ups are not cached, so clients cannot build a long chain out of made-up
 * paths. */
static resource **bucket_of(cache *self, const char *path) {
    uint32_t hash = 2166136261U;
    for (; *path; path++)
        hash = (hash ^ (unsigned char)*path) * 16777619U;
    return &self->buckets[(hash ^ hash >> 16) % CACHE_ENTRY_LIMIT];
}

static void drop(cache *self, resource **link) {
    resource *entry = *link;
    *link = entry->next;
    self->entries -= entry->is_charged;
    pro__http_resource_release(entry);
}

void pro__http_cache_clear(cache *self) {
    for (resource **bucket = self->buckets; self->entries; bucket++)
        for (resource **link = bucket; *link;)
            if ((*link)->is_charged)
                drop(self, link);
            else
                link = &(*link)->next;
    self->bytes = 0;
    self->files = 0;
    self->generation++;
}

resource *pro__http_cache_find(cache *self, const char *path) {
    resource *entry = *bucket_of(self, path);
    while (entry && strcmp(entry->path, path) != 0)
        entry = entry->next;
    return entry;
}

void pro__http_cache_add(cache *self, resource *entry) {
    resource **bucket = bucket_of(self, entry->path);
    entry->references++;
    entry->generation = self->generation;
    entry->next = *bucket;
    *bucket = entry;
}

void pro__http_cache_charge(cache *self, resource *entry) {
    if (entry->generation != self->generation) {
        pro__http_cache_remove(self, entry);
        return;
    }
    if (self->entries == CACHE_ENTRY_LIMIT)
        pro__http_cache_clear(self);
    entry->is_charged = true;
    self->entries++;
    self->bytes += sizeof *entry + strlen(entry->path);
    for (coding which = 0; which < CODING_COUNT; which++) {
        size_t size = entry->forms[which].body.size;
        self->bytes += size <= SHARED_BODY_LIMIT ? 2 * size : size; /* with its shared output */
        self->files += entry->forms[which].file != NULL;
    }
    if (self->bytes > CACHE_BYTE_LIMIT || self->files > self->file_limit)
        pro__http_cache_clear(self);
}

void pro__http_cache_remove(cache *self, resource *entry) {
    resource **link = bucket_of(self, entry->path);
    while (*link && *link != entry)
        link = &(*link)->next;
    if (*link)
        drop(self, link);
}
