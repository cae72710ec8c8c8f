/* Sending and receiving on a socket with a message header. */
#include "os/posix/control.h"

_Static_assert(sizeof(pro_iovec) == sizeof(struct iovec) &&
                   offsetof(pro_iovec, size) == offsetof(struct iovec, iov_len),
               "pieces go to the kernel as they are");
_Static_assert(sizeof(struct msghdr) <= sizeof(((os_message *)0)->native), "the header fits");

struct msghdr *pro__posix_message_header(const os_call *call) {
    os_message *message = call->data;
    struct msghdr header = {.msg_iov = (struct iovec *)message->pieces,
                            .msg_iovlen = (int)message->count};
    if (message->address) {
        header.msg_name = message->address->native;
        header.msg_namelen =
            os_call_writes(call) ? message->address->size : sizeof message->address->native;
    }
    struct msghdr *stored = (struct msghdr *)message->native;
    *stored = header;
    return stored;
}

void pro__os_message_received(os_message *message) {
    if (message->address)
        message->address->size = ((struct msghdr *)message->native)->msg_namelen;
}

/* The outcome of a datagram that did not fit is more than the room for it. */
static int64_t receive_datagram(const os_call *call) {
    struct iovec single = {call->data, call->size};
    struct msghdr plain = {.msg_iov = &single, .msg_iovlen = 1};
    struct msghdr *header =
        call->code == CALL_READ_MESSAGE ? pro__posix_message_header(call) : &plain;
    int64_t outcome = posix_outcome(recvmsg((int)call->descriptor->fd, header, MSG_DONTWAIT));
    return outcome + (outcome >= 0 && header->msg_flags & MSG_TRUNC);
}

int64_t pro__posix_try_message(const os_call *call) {
    int fd = (int)call->descriptor->fd;
    if (call->flags & CALL_WITH_CONTROL)
        return pro__posix_try_with_control(call);
    if (os_call_writes(call))
        return posix_outcome(
            sendmsg(fd, pro__posix_message_header(call), SEND_WITHOUT_WAITING | MSG_NOSIGNAL));
    if (call->descriptor->type == PRO_HANDLE_DATAGRAM_SOCKET)
        return receive_datagram(call);
    return posix_outcome(recvmsg(fd, pro__posix_message_header(call), MSG_DONTWAIT));
}
