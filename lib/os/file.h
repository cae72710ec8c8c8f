/* File calls. */
#ifndef PROACTOR_OS_FILE_H
#define PROACTOR_OS_FILE_H

#include "os/descriptor.h"

#include <proactor/path.h>

#define PERMISSIONS_MAX 07777U

/* The arguments of a CALL_OPEN, whose descriptor is the directory that `path` starts from. */
typedef struct os_open {
    const char *path;
    unsigned flags; /* pro_open_flags */
    unsigned permissions;
    uint64_t native[3]; /* the system's own form, which must outlive the submission */
} os_open;

/* Describes the outcome of a CALL_OPEN, and closes it if that fails. `info` may be NULL. */
int pro__os_opened(os_descriptor *file, pro_fd fd, unsigned open_flags, pro_file_info *info);

/* May block. `directory` may be NULL. With a NULL `path` it describes `directory` itself. */
int pro__os_stat(const os_descriptor *directory, const char *path, unsigned flags,
                 pro_file_info *info);

/* These may block. */

typedef enum os_space_change {
    SPACE_EXTEND,
    SPACE_RESERVE,
    SPACE_PUNCH
} os_space_change;

int pro__os_change_space(const os_descriptor *file, uint64_t offset, uint64_t size,
                         os_space_change change);
int pro__os_truncate(const os_descriptor *file, uint64_t size);
int pro__os_advise(const os_descriptor *file, uint64_t offset, uint64_t size, pro_advice advice);

typedef struct os_extent {
    uint64_t offset;
    uint64_t size;
} os_extent;

/* `data` is empty if there is no more. */
int pro__os_find_data(const os_descriptor *file, uint64_t offset, os_extent *data);

/* Gives -EBUSY if somebody else holds it. */
int pro__os_try_lock(const os_descriptor *file, bool shared);
int pro__os_unlock_file(const os_descriptor *file);

/* Gives the bytes copied, or 0 or less where the kernel will not. */
int64_t pro__os_copy_in_kernel(pro_fd from, int64_t from_offset, pro_fd to, int64_t to_offset,
                               size_t size);

/* These do not. */

/* Zeroed and aligned to a page, or NULL. */
void *pro__os_pages_take(size_t size);
void pro__os_pages_give(void *pages, size_t size);

/* Whether CALL_SEND_FILE can work between these two. It may still give -EINVAL. */
bool pro__os_can_send_file(const os_descriptor *to, const os_descriptor *file);

#endif
