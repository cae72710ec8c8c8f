/* Without segmentation offload, each datagram takes a call of its own. */
#include "os/posix/control.h"

int64_t pro__posix_send_segments(os_descriptor *socket, struct msghdr header, size_t segment_size,
                                 void *buffer) {
    (void)buffer;
    struct iovec first = {header.msg_iov->iov_base, segment_size};
    header.msg_iov = &first;
    return posix_outcome(sendmsg((int)socket->fd, &header, SEND_WITHOUT_WAITING | MSG_NOSIGNAL));
}
