/* Between an os_control and the system's control messages. */
#ifndef PROACTOR_OS_POSIX_CONTROL_H
#define PROACTOR_OS_POSIX_CONTROL_H

#include "os/posix/posix.h"

#include <string.h>

#ifndef MSG_CMSG_CLOEXEC
#define MSG_CMSG_CLOEXEC 0
#endif

/* Holds a pro_datagram_info, with room to spare for options that the program has set itself. */
typedef struct info_buffer {
    _Alignas(struct cmsghdr) char bytes[256];
} info_buffer;

/* Appends a control message. `msg_control` must have room for it. */
static inline void posix_add_control(struct msghdr *header, int level, int type, const void *data,
                                     size_t size) {
    struct cmsghdr *added = (void *)((char *)header->msg_control + header->msg_controllen);
    memset(added, 0, CMSG_SPACE(size));
    added->cmsg_len = CMSG_LEN(size);
    added->cmsg_level = level;
    added->cmsg_type = type;
    memcpy(CMSG_DATA(added), data, size);
    header->msg_controllen += CMSG_SPACE(size);
}

/* Copies the data of a control message, if it is such a one and has not been cut short. */
static inline bool posix_get_control(const struct cmsghdr *message, int level, int type, void *data,
                                     size_t size) {
    bool matches = message->cmsg_level == level && message->cmsg_type == type &&
                   message->cmsg_len >= CMSG_LEN(size);
    if (matches)
        memcpy(data, CMSG_DATA((struct cmsghdr *)message), size);
    return matches;
}

/* control.c. Gives `header` the call's ancillary data, stored in `buffer`, but for the segment
 * size. An info_buffer is enough unless there are descriptors. */
int pro__posix_write_control(const os_call *call, struct msghdr *header, void *buffer);

/* control.c. Fills in `control` from a message that was received. */
void pro__posix_read_control(struct msghdr *header, os_control *control);

/* control.c. Sends or receives a message that has ancillary data, without blocking. */
int64_t pro__posix_try_with_control(const os_call *call);

/* datagram_info.c. The parts of the above that concern IP. */
int pro__posix_write_info(int socket, const pro_datagram_info *info, struct msghdr *header);
void pro__posix_read_info(const struct cmsghdr *message, pro_datagram_info *info);

/* segments.c. Sends one or more datagrams from the front of the header's one piece, which is longer
 * than `segment_size`, and gives their size. `buffer` is where the header's control messages go. */
int64_t pro__posix_send_segments(os_descriptor *socket, struct msghdr header, size_t segment_size,
                                 void *buffer);

#endif
