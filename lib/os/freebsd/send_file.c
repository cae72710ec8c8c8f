/* sendfile, which counts what it sent even when it fails. It does not wait for UFS to read, but it
 * does for other file systems. */
#include "os/posix/posix.h"

int64_t pro__posix_send_file(const os_call *call, bool may_block) {
    if (!may_block)
        return CALL_OFFLOAD;
    int file = (int)((const os_file_source *)call->data)->file->fd;
    size_t size = call->size < CALL_INLINE_SIZE_MAX ? call->size : CALL_INLINE_SIZE_MAX;
    off_t sent = 0;
    int error =
        posix_status(sendfile(file, (int)call->descriptor->fd, call->offset, size, NULL, &sent, 0));
    if (!error || sent > 0)
        return sent;
    return error == -EOPNOTSUPP ? -EINVAL : error;
}
