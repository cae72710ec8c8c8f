/* Remembers the names of functions, which are slow to look up. */
#ifndef PROACTOR_INSPECT_FUNCTION_NAMES_H
#define PROACTOR_INSPECT_FUNCTION_NAMES_H

#include <proactor/inspect.h>

typedef struct cached_name {
    pro_code *function;
    char name[PRO_FUNCTION_NAME_SIZE];
} cached_name;

/* Its entries start out zeroed. */
typedef struct name_cache {
    cached_name *entries;
    size_t count;
} name_cache;

/* Valid until the next call. */
const char *pro__cached_name(name_cache *cache, pro_code *function);

#endif
