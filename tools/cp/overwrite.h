/* What may be done to a destination that exists. No source is ever written to or removed. */
#ifndef CP_OVERWRITE_H
#define CP_OVERWRITE_H

#include "copier.h"

typedef enum overwrite {
    OVERWRITE_REFUSED, /* and reported */
    OVERWRITE_IN_PLACE,
    OVERWRITE_REMOVED
} overwrite;

/* Whether `existing` is neither `source` nor any source on the command line. Reports it if it is.
 */
bool spares_sources(const route *where, const pro_file_info *source, const pro_file_info *existing);

/* Makes way for the copy of `source`, which is no directory. */
overwrite make_way(const route *where, const pro_file_info *source);

/* Whether the copy is made by reading `source`, as opposed to making another of its kind. */
static inline bool is_read(const route *where, const pro_file_info *source) {
    return source->type == PRO_FILE_REGULAR || !where->copier->options.recursive;
}

#endif
