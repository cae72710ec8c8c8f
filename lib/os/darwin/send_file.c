/* sendfile, which waits for the disk, and counts what it sent even when it fails. */
#include "os/posix/posix.h"

int64_t pro__posix_send_file(const os_call *call, bool may_block) {
    if (!may_block)
        return CALL_OFFLOAD;
    int socket = (int)call->descriptor->fd;
    int file = (int)((const os_file_source *)call->data)->file->fd;
    off_t size = (off_t)(call->size < CALL_INLINE_SIZE_MAX ? call->size : CALL_INLINE_SIZE_MAX);
    sigpipe_guard guard = pro__posix_sigpipe_block(socket);
    int error = posix_status(sendfile(file, socket, call->offset, &size, NULL, 0));
    pro__posix_sigpipe_unblock(guard, error == -EPIPE);
    /* The count is certain only after these. */
    if (!error || ((error == -EAGAIN || error == -EINTR) && size > 0))
        return size;
    return error == -ENOTSUP || error == -EOPNOTSUPP ? -EINVAL : error;
}
