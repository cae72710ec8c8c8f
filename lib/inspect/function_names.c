#include "inspect/function_names.h"
#include "os/inspect.h"

#include <inttypes.h>

enum {
    PROBES_MAX = 32
};

char *pro_function_name(pro_code *function, char name[PRO_FUNCTION_NAME_SIZE]) {
    if (!function)
        snprintf(name, PRO_FUNCTION_NAME_SIZE, "(none)");
    else if (!pro__os_name_code((uintptr_t)function, name, PRO_FUNCTION_NAME_SIZE))
        snprintf(name, PRO_FUNCTION_NAME_SIZE, "0x%" PRIxPTR, (uintptr_t)function);
    return name;
}

const char *pro__cached_name(name_cache *cache, pro_code *function) {
    size_t home = (uintptr_t)function / 16;
    cached_name *entry = NULL;
    for (size_t probe = 0; probe < PROBES_MAX; probe++) {
        entry = &cache->entries[(home + probe) % cache->count];
        if (!entry->name[0])
            break;
        if (entry->function == function)
            return entry->name;
    }
    entry->function = function;
    return pro_function_name(function, entry->name);
}
