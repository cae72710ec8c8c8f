/* Comparing strings in any case. The C library's functions depend on the program's locale. */
#ifndef PROACTOR_HTTP_ASCII_H
#define PROACTOR_HTTP_ASCII_H

#include "syntax.h"

/* If `string` begins with `prefix`, returns what follows. Otherwise NULL. */
static inline const char *ascii_skip(const char *string, const char *prefix) {
    for (; *prefix; string++, prefix++)
        if (to_lower(*string) != to_lower(*prefix))
            return NULL;
    return string;
}

static inline bool ascii_equal(const char *first, const char *second) {
    const char *rest = ascii_skip(first, second);
    return rest && !*rest;
}

#endif
