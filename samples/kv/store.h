/* Keys and their values, in memory. */
#ifndef KV_STORE_H
#define KV_STORE_H

#include "text.h"

/* Zero it and set `limit`. */
struct store {
    void *root;
    size_t bytes; /* of keys, values and their bookkeeping */
    size_t limit;
};

/* The value is borrowed until the store next changes, so copy it before any wait. */
bool store_get(const struct store *store, struct text key, struct text *value);

/* False, with nothing changed, if there is no room. */
bool store_set(struct store *store, struct text key, struct text value);

/* Whether the key was there. */
bool store_delete(struct store *store, struct text key);

void store_clear(struct store *store);

#endif
