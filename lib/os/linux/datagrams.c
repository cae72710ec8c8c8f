/* Many datagrams in one system call. */
#include "os/posix/control.h"

/* Stops before a send whose ancillary data is at fault. That one then fails in its own call. */
static size_t fill_headers(const os_datagram *datagrams, size_t count, struct mmsghdr *headers,
                           info_buffer *buffers) {
    for (size_t i = 0; i < count; i++) {
        const os_call *call = datagrams[i].call;
        struct msghdr *header = &headers[i].msg_hdr;
        headers[i] = (struct mmsghdr){.msg_hdr = *pro__posix_message_header(call)};
        if (!(call->flags & CALL_WITH_CONTROL))
            continue;
        if (!os_call_writes(call)) {
            header->msg_control = &buffers[i];
            header->msg_controllen = sizeof buffers[i];
        } else if (pro__posix_write_control(call, header, &buffers[i])) {
            return i;
        }
    }
    return count;
}

size_t pro__os_try_datagrams(os_datagram *datagrams, size_t count) {
    struct mmsghdr headers[OS_DATAGRAMS_MAX];
    info_buffer buffers[OS_DATAGRAMS_MAX];
    count = fill_headers(datagrams, count, headers, buffers);
    int fd = (int)datagrams->call->descriptor->fd;
    bool writes = os_call_writes(datagrams->call);
    int moved = writes
                    ? sendmmsg(fd, headers, (unsigned)count, MSG_DONTWAIT | MSG_NOSIGNAL)
                    : recvmmsg(fd, headers, (unsigned)count, MSG_DONTWAIT | MSG_CMSG_CLOEXEC, NULL);
    if (moved < 0) {
        datagrams->outcome = -errno;
        return errno != EAGAIN && errno != EINTR;
    }
    for (int i = 0; i < moved; i++) {
        struct msghdr *header = &headers[i].msg_hdr;
        os_message *message = datagrams[i].call->data;
        ((struct msghdr *)message->native)->msg_namelen = header->msg_namelen;
        if (!writes && message->control)
            pro__posix_read_control(header, message->control);
        datagrams[i].outcome = headers[i].msg_len + (!writes && header->msg_flags & MSG_TRUNC);
    }
    return (size_t)moved;
}
