/* Conditional requests and ranges, in the order that RFC 9110 section 13.2.2 gives. */
#ifndef HTTP_FILES_CONDITION_H
#define HTTP_FILES_CONDITION_H

#include "range.h"

#include <stdbool.h>

/* The validators of a file, and its size. */
typedef struct file_version {
    uint64_t size;
    int64_t modified;
    bool date_is_shared; /* with another coding of the file, so the date cannot resume a download */
    char tag[63]; /* with its quotes; empty for a listing, which has no date or ranges either */
} file_version;

/* What the lines of one header have said. */
typedef struct condition_header {
    const char *first; /* the value on its first line, or NULL */
    bool repeats;
    bool has_tag; /* a line has the file's tag */
} condition_header;

/* Zero it and set `file`, and then add the request's headers. */
typedef struct conditions {
    const file_version *file;
    condition_header if_match;
    condition_header if_none_match;
    condition_header if_modified_since;
    condition_header if_unmodified_since;
    condition_header if_range;
    condition_header range;
} conditions;

/* Ignores a header that is no condition. `value` is borrowed. */
void pro__http_conditions_add(conditions *self, const char *name, const char *value);

/* Returns 200, 206, 304, 412 or 416. Sets `part` to the range for 206, and otherwise to the whole
 * file. */
int pro__http_conditions_status(const conditions *self, byte_range *part);

#endif
