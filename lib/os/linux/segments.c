/* Sending a run of datagrams as one packet that is split late (GSO), or else as one batch. */
#include "os/net.h"
#include "os/posix/control.h"

enum {
    SEGMENTS_MAX = 64,   /* of one packet; only recent kernels take more */
    PAYLOAD_MAX = 65507, /* of one IPv4 packet */
    SEND_FLAGS = MSG_DONTWAIT | MSG_NOSIGNAL,
    TRAIT_KNOWS_SEGMENTS = TRAIT_SYSTEMS_OWN
};

/* A Unix socket, or a kernel before 4.18, would ignore the size and send one large datagram. */
static bool knows_segments(os_descriptor *socket) {
    int size;
    if (!(socket->traits & TRAIT_KNOWS_SEGMENTS) &&
        !os_get_option(socket->fd, IPPROTO_UDP, UDP_SEGMENT, &size))
        socket->traits |= TRAIT_KNOWS_SEGMENTS;
    return socket->traits & TRAIT_KNOWS_SEGMENTS;
}

static int64_t send_offloaded(int socket, struct msghdr header, size_t segment_size, void *buffer) {
    size_t count = PAYLOAD_MAX / segment_size;
    size_t most = (count < SEGMENTS_MAX ? count : SEGMENTS_MAX) * segment_size;
    struct iovec run = *header.msg_iov;
    run.iov_len = run.iov_len < most ? run.iov_len : most;
    header.msg_iov = &run;
    header.msg_control = buffer;
    posix_add_control(&header, IPPROTO_UDP, UDP_SEGMENT, &(uint16_t){(uint16_t)segment_size},
                      sizeof(uint16_t));
    return posix_outcome(sendmsg(socket, &header, SEND_FLAGS));
}

static int64_t send_separately(int socket, struct msghdr header, size_t segment_size) {
    struct mmsghdr headers[OS_DATAGRAMS_MAX];
    struct iovec pieces[OS_DATAGRAMS_MAX];
    char *data = header.msg_iov->iov_base;
    size_t size = header.msg_iov->iov_len;
    unsigned count = 0;
    for (size_t at = 0; at < size && count < OS_DATAGRAMS_MAX; at += segment_size, count++) {
        size_t left = size - at;
        pieces[count] = (struct iovec){data + at, left < segment_size ? left : segment_size};
        header.msg_iov = &pieces[count];
        headers[count] = (struct mmsghdr){.msg_hdr = header};
    }
    int sent = sendmmsg(socket, headers, count, SEND_FLAGS);
    if (sent < 0)
        return -errno;
    size_t whole = (size_t)sent * segment_size;
    return (int64_t)(whole < size ? whole : size);
}

/* The kernel refuses to offload a route with IPsec, a socket or device without checksums, and
 * segments that need fragmenting. Those depend on the destination, so nothing is remembered. */
int64_t pro__posix_send_segments(os_descriptor *socket, struct msghdr header, size_t segment_size,
                                 void *buffer) {
    if (segment_size <= PAYLOAD_MAX / 2 && knows_segments(socket)) {
        int64_t outcome = send_offloaded((int)socket->fd, header, segment_size, buffer);
        if (outcome != -EIO && outcome != -EINVAL && outcome != -EMSGSIZE)
            return outcome;
    }
    return send_separately((int)socket->fd, header, segment_size);
}
