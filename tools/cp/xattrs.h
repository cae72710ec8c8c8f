/* Copies extended attributes, among them the SELinux context. */
#ifndef CP_XATTRS_H
#define CP_XATTRS_H

#include "copier.h"

/* An open file if `name` is NULL. Otherwise a name in a directory, which is not followed. */
typedef struct file_place {
    pro_handle *handle;
    const char *name;
} file_place;

/* Whether xattrs_copy would have nothing to do or report for this regular file. */
bool xattrs_are_absent(const path_pair *paths);

void xattrs_copy(const path_pair *paths, file_place source, file_place copy);

#endif
