/* Many datagrams in one system call. */
#include "os/posix/posix.h"

size_t pro__os_try_datagrams(os_datagram *datagrams, size_t count) {
    struct mmsghdr headers[OS_DATAGRAMS_MAX];
    for (size_t i = 0; i < count; i++)
        headers[i] = (struct mmsghdr){.msg_hdr = *pro__posix_message_header(datagrams[i].call)};
    int fd = (int)datagrams->call->descriptor->fd;
    bool writes = os_call_writes(datagrams->call);
    int moved = writes ? sendmmsg(fd, headers, (unsigned)count, MSG_DONTWAIT | MSG_NOSIGNAL)
                       : recvmmsg(fd, headers, (unsigned)count, MSG_DONTWAIT, NULL);
    if (moved < 0) {
        datagrams->outcome = -errno;
        return errno != EAGAIN && errno != EINTR;
    }
    for (int i = 0; i < moved; i++) {
        const struct msghdr *header = &headers[i].msg_hdr;
        os_message *message = datagrams[i].call->data;
        ((struct msghdr *)message->native)->msg_namelen = header->msg_namelen;
        datagrams[i].outcome = headers[i].msg_len + (!writes && header->msg_flags & MSG_TRUNC);
    }
    return (size_t)moved;
}
