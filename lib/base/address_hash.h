/* For digital search trees keyed by address, which take one bit of the hash at each level. */
#ifndef PROACTOR_BASE_ADDRESS_HASH_H
#define PROACTOR_BASE_ADDRESS_HASH_H

#include <stdint.h>

/* No two addresses share a hash, so such a tree is at most 64 levels deep below its root. */
static inline uint64_t address_hash(const void *address) {
    uint64_t hash = (uint64_t)(uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

#endif
