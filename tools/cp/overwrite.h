/* Decides what to do when the destination exists. No source is ever overwritten or removed. */
#ifndef CP_OVERWRITE_H
#define CP_OVERWRITE_H

#include "copier.h"

typedef enum overwrite {
    OVERWRITE_REFUSED, /* and reported */
    OVERWRITE_IN_PLACE,
    OVERWRITE_REMOVED
} overwrite;

/* Returns false, and reports an error, if `existing` is `source` or a source on the command line.
 */
bool check_not_a_source(const path_pair *paths, const pro_file_info *source,
                        const pro_file_info *existing);

/* Decides whether to write over the destination in place, remove it first, or refuse. `source` is
 * not a directory. */
overwrite prepare_overwrite(const path_pair *paths, const pro_file_info *source);

/* Whether the source's data is copied. Otherwise a symlink or special file is recreated. */
static inline bool copies_contents(const path_pair *paths, const pro_file_info *source) {
    return source->type == PRO_FILE_REGULAR || !paths->copier->options.recursive;
}

#endif
