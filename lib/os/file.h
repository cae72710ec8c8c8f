/* File calls. */
#ifndef PROACTOR_OS_FILE_H
#define PROACTOR_OS_FILE_H

#include "os/descriptor.h"

#include <proactor/file.h>

/* The arguments of a CALL_OPEN, whose descriptor is the directory that `path` starts from. */
typedef struct os_open {
    const char *path;
    unsigned flags; /* pro_open_flags */
    unsigned permissions;
    uint64_t native[3]; /* the system's own form, which must outlive the submission */
} os_open;

/* Describes the outcome of a CALL_OPEN, and closes it if that fails. `info` may be NULL. */
int pro__os_opened(os_descriptor *file, pro_fd fd, const os_open *open, pro_file_info *info);

/* May block. `directory` may be NULL. With a NULL `path` it describes `directory` itself. */
int pro__os_stat(const os_descriptor *directory, const char *path, unsigned flags,
                 pro_file_info *info);

/* Whether CALL_SEND_FILE can work between these two. It may still give -EINVAL. */
bool pro__os_can_send_file(const os_descriptor *to, const os_descriptor *file);

#endif
