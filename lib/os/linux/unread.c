/* Reading from a TCP socket, and learning in the same call whether that has emptied it. */
#include "os/linux/linux.h"

#include <netinet/in.h>
#include <string.h>

enum {
    LINUX_TCP_INQ = 36
};

bool pro__linux_count_unread(int socket, bool on) {
    return setsockopt(socket, IPPROTO_TCP, LINUX_TCP_INQ, &(int){on}, sizeof(int)) == 0;
}

int64_t pro__linux_receive(const os_call *call, bool *left_input) {
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){call->data, call->size},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    int64_t outcome = posix_outcome(recvmsg((int)call->descriptor->fd, &message, MSG_DONTWAIT));
    int unread;
    memcpy(&unread, CMSG_DATA(&control.header), sizeof unread);
    *left_input = control.header.cmsg_level != IPPROTO_TCP ||
                  control.header.cmsg_type != LINUX_TCP_INQ || unread;
    return outcome;
}
