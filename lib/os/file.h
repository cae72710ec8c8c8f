/* File calls. */
#ifndef PROACTOR_OS_FILE_H
#define PROACTOR_OS_FILE_H

#include "os/descriptor.h"

#include <proactor/path.h>

#define PERMISSIONS_MAX 07777U

/* The arguments of a CALL_OPEN, whose descriptor is the directory that `path` starts from. A system
 * or file system that lacks PRO_OPEN_UNNAMED gives -EOPNOTSUPP. */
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

/* Beside PRO_LOCK_SHARED, in the flags of pro__os_lock_range. */
enum {
    RANGE_TEST = 1 << 8,
    RANGE_UNLOCK = 1 << 9
};

/* CALL_LOCK_RANGE. Never waits for a holder. It sets the kind of lock that this open file has on
 * each byte of the range, or on all from `offset` if `size` is 0. If another open file's lock
 * conflicts, it gives -EBUSY and changes nothing. RANGE_TEST only says whether it would. Without
 * that or RANGE_UNLOCK, it gives -EBADF unless the file is open for reading (shared) or writing
 * (exclusive). These locks and that of pro__os_try_lock do not see each other. */
int pro__os_lock_range(const os_descriptor *file, uint64_t offset, uint64_t size, unsigned flags);

/* CALL_START_WRITEBACK. It makes nothing durable, and leaves the failure of an earlier write-back
 * for a sync to report. A `size` of 0 reaches to the end. */
int pro__os_start_writeback(const os_descriptor *file, uint64_t offset, uint64_t size);

/* CALL_STAT_VOLUME, for a file or a directory. It stores all of `info`. */
int pro__os_stat_volume(const os_descriptor *file, pro_volume_info *info);

/* Makes `to` share every block of `from`, or gives -EOPNOTSUPP or -EXDEV. */
int pro__os_clone(const os_descriptor *from, const os_descriptor *to);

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
