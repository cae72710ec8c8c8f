/* Conditional requests and ranges, in the order that RFC 9110 section 13.2.2 gives. */
#ifndef SERVE_CONDITION_H
#define SERVE_CONDITION_H

#include "range.h"
#include "request.h"

/* The validators of a file, and its size. */
typedef struct file_version {
    uint64_t size;
    int64_t modified;
    char tag[56]; /* with its quotes; empty for a listing, which has no date or ranges either */
} file_version;

/* Returns 200, 206, 304, 412 or 416. Sets `part` to the range for 206, and otherwise to the whole
 * file. */
int condition_status(const http_request *request, const file_version *file, byte_range *part);

#endif
