/* The Range header. */
#ifndef HTTP_FILES_RANGE_H
#define HTTP_FILES_RANGE_H

#include <stdint.h>

typedef struct byte_range {
    uint64_t offset;
    uint64_t size;
} byte_range;

/* The status that the header's `value` leads to for a file of `file_size` bytes:
 *   206  `part` is set to one or more bytes inside the file
 *   200  the unit is not bytes, it asks for several parts, or for the start of an empty file
 *   416  it is malformed, or asks for nothing that the file has */
int pro__http_range_select(const char *value, uint64_t file_size, byte_range *part);

#endif
