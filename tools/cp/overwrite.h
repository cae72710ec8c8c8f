/* Decides what to do about the destination. No source is ever overwritten or removed. */
#ifndef CP_OVERWRITE_H
#define CP_OVERWRITE_H

#include "copier.h"

typedef enum overwrite {
    OVERWRITE_REFUSED,    /* and reported */
    OVERWRITE_SKIPPED,    /* by -n or -i, or since it is the link that -l would make */
    OVERWRITE_UP_TO_DATE, /* by -u */
    OVERWRITE_NOTHING,    /* create it, and fail if it exists */
    OVERWRITE_IN_PLACE,
    OVERWRITE_REPLACE
} overwrite;

/* Returns false, and reports an error, if `existing` is `source` or a source on the command line.
 */
bool check_not_a_source(const path_pair *paths, const pro_file_info *source,
                        const pro_file_info *existing);

/* Changes nothing, but may ask the user. `source` is not a directory. */
overwrite overwrite_decide(const path_pair *paths, const pro_file_info *source);

/* Removes the destination. Returns false after reporting an error. */
bool overwrite_remove(const path_pair *paths);

/* Whether the source's data is copied. Otherwise it is linked, or is a symlink or special file that
 * is recreated. */
static inline bool copies_contents(const path_pair *paths, const pro_file_info *source) {
    const cp_options *options = &paths->copier->options;
    return options->method == METHOD_COPY && source->type != PRO_FILE_SYMLINK &&
           (source->type == PRO_FILE_REGULAR || !options->recursive);
}

#endif
