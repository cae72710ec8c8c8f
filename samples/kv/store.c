#include "store.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* The tree compares the first member, so a bare key can stand in for a record. */
struct record {
    struct text key;
    struct text value;
    char bytes[];
};

static size_t cost(struct text key, struct text value) {
    enum {
        OVERHEAD = 96
    }; /* about what a record, a tree node and their allocations add */
    return key.size + value.size + OVERHEAD;
}

static int compare(const void *first, const void *second) {
    const struct text *a = first, *b = second;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return memcmp(a->data, b->data, a->size);
}

static struct record **find(const struct store *store, struct text key) {
    return (struct record **)tfind(&key, &store->root, compare);
}

bool store_get(const struct store *store, struct text key, struct text *value) {
    struct record **node = find(store, key);
    if (node)
        *value = (*node)->value;
    return node != NULL;
}

bool store_set(struct store *store, struct text key, struct text value) {
    struct record **node = find(store, key);
    size_t bytes = store->bytes + cost(key, value) - (node ? cost(key, (*node)->value) : 0);
    struct record *record =
        bytes <= store->limit ? malloc(sizeof *record + key.size + value.size) : NULL;
    if (!record)
        return false;
    record->key = (struct text){memcpy(record->bytes, key.data, key.size), key.size};
    record->value =
        (struct text){memcpy(record->bytes + key.size, value.data, value.size), value.size};
    if (node) {
        free(*node);
        *node = record;
    } else if (!tsearch(record, &store->root, compare)) {
        free(record);
        return false;
    }
    store->bytes = bytes; /* NOLINT(clang-analyzer-unix.Malloc): the tree keeps the record */
    return true;
}

bool store_delete(struct store *store, struct text key) {
    struct record **node = find(store, key);
    if (!node)
        return false;
    struct record *record = *node;
    tdelete(&key, &store->root, compare);
    store->bytes -= cost(key, record->value);
    free(record);
    return true;
}

void store_clear(struct store *store) {
    while (store->root)
        store_delete(store, (*(struct record **)store->root)->key);
}
