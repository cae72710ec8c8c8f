#include "os/posix/posix.h"

/* The flags that wait would also take the report of a failed write-back away from the next sync. */
int pro__os_start_writeback(const os_descriptor *file, uint64_t offset, uint64_t size) {
    return posix_status(
        sync_file_range((int)file->fd, (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WRITE));
}
