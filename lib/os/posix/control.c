/* Messages with ancillary data, and the descriptors that it can carry. */
#include "os/posix/control.h"

/* musl's CMSG_NXTHDR compares a signed value with an unsigned one. */
#pragma GCC diagnostic ignored "-Wsign-compare"

/* macOS leaves descriptors open that a receive had no room to report. So there is room for as many
 * as any system passes at once. */
enum {
    DESCRIPTORS_MAX = 512
};

typedef struct control_buffer {
    info_buffer info;
    int descriptors[DESCRIPTORS_MAX];
} control_buffer;

int pro__posix_write_control(const os_call *call, struct msghdr *header, void *buffer) {
    const os_control *control = ((const os_message *)call->data)->control;
    header->msg_control = buffer;
    if (control->descriptor_count) {
        int descriptors[PRO_HANDLES_MAX];
        for (size_t i = 0; i < control->descriptor_count; i++)
            descriptors[i] = (int)control->descriptors[i];
        posix_add_control(header, SOL_SOCKET, SCM_RIGHTS, descriptors,
                          control->descriptor_count * sizeof(int));
    }
    int socket = (int)call->descriptor->fd;
    int error = control->info ? pro__posix_write_info(socket, control->info, header) : 0;
    if (!header->msg_controllen) /* the BSDs refuse an empty buffer */
        header->msg_control = NULL;
    return error;
}

static void take_descriptor(os_control *control, size_t room, int fd) {
    if (control->descriptor_count == room) {
        close(fd);
        control->descriptor_error = -EMSGSIZE;
        return;
    }
    if (!MSG_CMSG_CLOEXEC)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    fd = posix_new_fd(fd);
    if (fd < 0)
        control->descriptor_error = fd;
    else
        control->descriptors[control->descriptor_count++] = fd;
}

static void take_descriptors(os_control *control, size_t room, struct cmsghdr *message) {
    size_t count = (message->cmsg_len - CMSG_LEN(0)) / sizeof(int);
    for (size_t i = 0; i < count; i++) {
        int fd;
        memcpy(&fd, CMSG_DATA(message) + i * sizeof fd, sizeof fd);
        take_descriptor(control, room, fd);
    }
}

/* A socket that was given SO_PASSPIDFD by its maker gets a descriptor with every message. */
static void close_pidfd(const struct cmsghdr *message) {
#ifdef __linux__
    enum {
        LINUX_SCM_PIDFD = 4
    };
    int fd;
    if (posix_get_control(message, SOL_SOCKET, LINUX_SCM_PIDFD, &fd, sizeof fd) && fd >= 0)
        close(fd);
#else
    (void)message;
#endif
}

void pro__posix_read_control(struct msghdr *header, os_control *control) {
    pro_datagram_info *info = control->info;
    if (info)
        *info = (pro_datagram_info){.peer = info->peer};
    size_t room = control->descriptor_count;
    control->descriptor_count = 0;
    /* The buffer is ample, so this is how the kernel says that the process has no room for more. */
    control->descriptor_error = header->msg_flags & MSG_CTRUNC ? -EMFILE : 0;
    for (struct cmsghdr *each = CMSG_FIRSTHDR(header); each; each = CMSG_NXTHDR(header, each)) {
        close_pidfd(each);
        if (each->cmsg_level == SOL_SOCKET && each->cmsg_type == SCM_RIGHTS)
            take_descriptors(control, room, each);
        else if (info)
            pro__posix_read_info(each, info);
    }
    while (control->descriptor_error && control->descriptor_count)
        close((int)control->descriptors[--control->descriptor_count]);
}

static int64_t send_with_control(const os_call *call, control_buffer *buffer) {
    const os_message *message = call->data;
    int socket = (int)call->descriptor->fd;
    struct msghdr header = *pro__posix_message_header(call);
    int error = pro__posix_write_control(call, &header, buffer);
    if (error)
        return error;
    if (os_is_segmented(message))
        return pro__posix_send_segments(call->descriptor, header,
                                        message->control->info->segment_size, buffer);
    int64_t outcome = posix_outcome(sendmsg(socket, &header, SEND_WITHOUT_WAITING | MSG_NOSIGNAL));
    /* Linux counts descriptors that are in transit against the sender's limit. */
    return outcome == -ETOOMANYREFS ? -EMFILE : outcome;
}

/* The outcome of a message that did not fit is more than the room for it. */
static int64_t receive_with_control(const os_call *call, control_buffer *buffer) {
    struct msghdr *header = pro__posix_message_header(call);
    header->msg_control = buffer;
    header->msg_controllen = sizeof *buffer;
    int64_t outcome =
        posix_outcome(recvmsg((int)call->descriptor->fd, header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC));
    if (outcome >= 0)
        pro__posix_read_control(header, ((os_message *)call->data)->control);
    header->msg_control = NULL;
    return outcome + (outcome >= 0 && header->msg_flags & MSG_TRUNC);
}

int64_t pro__posix_try_with_control(const os_call *call) {
    control_buffer buffer;
    return os_call_writes(call) ? send_with_control(call, &buffer)
                                : receive_with_control(call, &buffer);
}
