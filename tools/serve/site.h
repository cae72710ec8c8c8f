/* Finding what a path names in the served folder. */
#ifndef SERVE_SITE_H
#define SERVE_SITE_H

#include "cache.h"

/* One loop's view of the folder. */
typedef struct site {
    const char *folder;
    bool lists_folders;
    cache cache;
} site;

/* Calls the waiter with what `path` names, perhaps at once, or with NULL if memory ran out. */
void site_find(site *self, const char *path, waiter *waiting);

#endif
