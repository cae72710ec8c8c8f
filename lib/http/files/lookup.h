/* Finding what a path names in the served folder. */
#ifndef HTTP_FILES_LOOKUP_H
#define HTTP_FILES_LOOKUP_H

#include "site.h"

/* Calls the waiter with what `path` names, perhaps at once. */
void pro__http_look_up(site *owner, const char *path, waiter *waiting);

#endif
