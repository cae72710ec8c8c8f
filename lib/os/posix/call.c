/* Making an os_call with ordinary system calls. */
#include "os/posix/posix.h"
#include "os/splice.h"

#include <limits.h>
#include <sys/uio.h>
#include <unistd.h>

/* What a terminal that polls as writable can be expected to take without blocking. */
enum {
    TERMINAL_WRITE_MAX = 256
};

/* The memory of any read or write, as pieces. `single` provides the storage for just one. */
static const struct iovec *pieces_of(const os_call *call, struct iovec *single, int *count) {
    if (call->code == CALL_READ_MESSAGE || call->code == CALL_WRITE_MESSAGE) {
        const os_message *message = call->data;
        *count = (int)message->count;
        return (const struct iovec *)message->pieces;
    }
    *single = (struct iovec){call->data, call->size};
    *count = 1;
    return single;
}

static int64_t transfer(const os_call *call, unsigned flags) {
    struct iovec single;
    int count;
    const struct iovec *pieces = pieces_of(call, &single, &count);
    return pro__posix_transfer((int)call->descriptor->fd, pieces, count, call->offset,
                               flags | posix_transfer_flags(call));
}

static inline int64_t transfer_on_socket(const os_call *call) {
    int fd = (int)call->descriptor->fd;
    return posix_outcome(call->code == CALL_READ ? recv(fd, call->data, call->size, MSG_DONTWAIT)
                                                 : send(fd, call->data, call->size,
                                                        SEND_WITHOUT_WAITING | MSG_NOSIGNAL));
}

static int64_t try_socket(const os_call *call) {
    bool is_plain =
        call->code == CALL_WRITE ||
        (call->code == CALL_READ && call->descriptor->type != PRO_HANDLE_DATAGRAM_SOCKET);
    return is_plain ? transfer_on_socket(call) : pro__posix_try_message(call);
}

/* Reads what the page cache holds. Few file systems can tell whether a write would wait, so only
 * one that asks for it is tried. */
static int64_t try_file(const os_call *call) {
    os_descriptor *file = call->descriptor;
    if (file->traits & TRAIT_LACKS_NOWAIT || call->size > CALL_INLINE_SIZE_MAX)
        return CALL_OFFLOAD;
    if (os_call_writes(call) &&
        (os_call_write_flags(call) != PRO_WRITE_NO_WAIT || posix_write_syncs(call)))
        return CALL_OFFLOAD;
    if (os_call_writes(call)) {
        int64_t written = transfer(call, 0);
        return written == -EAGAIN ? CALL_OFFLOAD : written; /* to a backend, EAGAIN means "poll" */
    }
    int64_t outcome = transfer(call, TRANSFER_NO_WAIT);
    if (outcome == -EOPNOTSUPP)
        file->traits |= TRAIT_LACKS_NOWAIT;
    return outcome == -EAGAIN || outcome == -EOPNOTSUPP ? CALL_OFFLOAD : outcome;
}

static int64_t transfer_without_sigpipe(const os_call *call, unsigned flags) {
    os_descriptor *pipe = call->descriptor;
    if (pipe->type != PRO_HANDLE_PIPE || !os_call_writes(call))
        return transfer(call, flags);
    if (!(pipe->traits & TRAIT_LACKS_NOSIGNAL)) {
        int64_t outcome = transfer(call, flags | TRANSFER_NO_SIGNAL);
        if (outcome != -EOPNOTSUPP)
            return outcome;
        pipe->traits |= TRAIT_LACKS_NOSIGNAL;
    }
    sigpipe_guard guard = pro__posix_sigpipe_block((int)pipe->fd);
    int64_t outcome = transfer(call, flags);
    pro__posix_sigpipe_unblock(guard, outcome == -EPIPE);
    return outcome;
}

/* A blocking descriptor goes to a worker only once it is ready, so that the wait, which may be
 * endless, happens where it can be cancelled. */
static int64_t try_pipe_or_device(const os_call *call, bool seen_ready) {
    os_descriptor *descriptor = call->descriptor;
    if (descriptor->traits & TRAIT_NAMED_PIPE && !os_call_writes(call) && !seen_ready)
        return CALL_UNSURE;
    if (descriptor->traits & TRAIT_NONBLOCKING)
        return transfer_without_sigpipe(call, 0);
    if (!(descriptor->traits & TRAIT_LACKS_NOWAIT)) {
        int64_t outcome = transfer_without_sigpipe(call, TRANSFER_NO_WAIT);
        if (outcome != -EOPNOTSUPP)
            return outcome;
        descriptor->traits |= TRAIT_LACKS_NOWAIT;
    }
    return seen_ready ? CALL_OFFLOAD : CALL_UNSURE;
}

static int64_t accept_one(const os_call *call) {
    int accepted = pro__posix_accept((int)call->descriptor->fd);
    if (accepted >= 0)
        pro__posix_inherit_options((int)call->descriptor->fd, accepted);
    return accepted;
}

static int64_t try_connect(const os_call *call, bool seen_ready) {
    int fd = (int)call->descriptor->fd;
    int error = 0;
    if (seen_ready && getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) < 0)
        return -errno;
    if (error)
        return -error;
    const pro_address *address = call->data;
    if (connect(fd, (const struct sockaddr *)address->native, address->size) == 0 ||
        errno == EISCONN)
        return 0;
    if (errno == EINPROGRESS || errno == EALREADY)
        return -EAGAIN;
    /* A Unix listener's backlog is full, and no event will say when it no longer is. */
    return errno == EAGAIN ? -EBUSY : -errno;
}

bool pro__os_can_send_file(const os_descriptor *to, const os_descriptor *file) {
    return to->type == PRO_HANDLE_STREAM_SOCKET && to->traits & TRAIT_NONBLOCKING &&
           file->type == PRO_HANDLE_FILE;
}

static int64_t try_call(const os_call *call, bool seen_ready) {
    const os_descriptor *descriptor = call->descriptor;
    switch (call->code) {
    case CALL_ACCEPT:
        if (descriptor->traits & TRAIT_NONBLOCKING)
            return accept_one(call);
        return seen_ready ? CALL_OFFLOAD : CALL_UNSURE;
    case CALL_CONNECT:
        return try_connect(call, seen_ready);
    case CALL_SEND_FILE:
        return pro__posix_send_file(call, false);
    case CALL_SPLICE_IN:
    case CALL_SPLICE_OUT:
        return pro__os_splice(call);
    case CALL_OPEN:
        return pro__posix_open(call, false);
    default:
        if (call->code >= CALL_SYNC)
            return CALL_OFFLOAD;
        if (os_is_socket(descriptor)) {
            int64_t outcome = try_socket(call);
            bool full = outcome == -EAGAIN && seen_ready && os_call_names_a_unix_receiver(call);
            return full ? -EBUSY : outcome;
        }
        return descriptor->traits & TRAIT_UNPOLLABLE ? try_file(call)
                                                     : try_pipe_or_device(call, seen_ready);
    }
}

/* Being writable promises room for only so much, and a worker that blocks cannot be cancelled. */
static int64_t write_what_fits(const os_call *call) {
    struct iovec single;
    int count;
    const struct iovec *first = pieces_of(call, &single, &count);
    size_t room = call->descriptor->type == PRO_HANDLE_TERMINAL ? TERMINAL_WRITE_MAX : PIPE_BUF;
    size_t size = first->iov_len < room ? first->iov_len : room;
    int fd = (int)call->descriptor->fd;
    sigpipe_guard guard = pro__posix_sigpipe_block(fd);
    int64_t outcome = posix_outcome(write(fd, first->iov_base, size));
    pro__posix_sigpipe_unblock(guard, outcome == -EPIPE);
    return outcome;
}

static int64_t perform_call(const os_call *call) {
    switch (call->code) {
    case CALL_ACCEPT:
        return accept_one(call);
    case CALL_SEND_FILE:
        return pro__posix_send_file(call, true);
    case CALL_OPEN:
        return pro__posix_open(call, true);
    case CALL_SYNC:
        return pro__posix_sync((int)call->descriptor->fd, call->flags & CALL_DATA_ONLY);
    default: {
        uint8_t type = call->descriptor->type;
        if (os_call_writes(call) && (type == PRO_HANDLE_PIPE || type == PRO_HANDLE_TERMINAL))
            return write_what_fits(call);
        return transfer(call, 0);
    }
    }
}

/* macOS refuses pieces that total more than INT_MAX bytes, where Linux moves some of them. So does
 * FreeBSD for a device. Such a message is cut to CALL_SIZE_MAX for the length of the call. */
static bool is_oversized(const os_call *call) {
    return call->size > CALL_SIZE_MAX &&
           (call->code == CALL_READ_MESSAGE || call->code == CALL_WRITE_MESSAGE);
}

static int64_t call_shortened(const os_call *call, bool may_block, bool seen_ready) {
    const os_descriptor *descriptor = call->descriptor;
    if (os_call_writes(call) &&
        (descriptor->type == PRO_HANDLE_DATAGRAM_SOCKET || descriptor->traits & TRAIT_RECORDS))
        return -EMSGSIZE;
    os_message *message = call->data;
    size_t count = message->count, room = CALL_SIZE_MAX;
    pro_iovec *last = message->pieces;
    for (; last < message->pieces + count - 1 && last->size < room; last++)
        room -= last->size;
    size_t last_size = last->size;
    last->size = last_size < room ? last_size : room;
    message->count = (size_t)(last - message->pieces) + 1;
    int64_t outcome = may_block ? perform_call(call) : try_call(call, seen_ready);
    last->size = last_size;
    message->count = count;
    return outcome;
}

int64_t pro__os_try(os_call *call, bool seen_ready) {
    if (call->code <= CALL_WRITE && call->descriptor->type == PRO_HANDLE_STREAM_SOCKET)
        return transfer_on_socket(call);
    return is_oversized(call) ? call_shortened(call, false, seen_ready)
                              : try_call(call, seen_ready);
}

int64_t pro__os_perform_io(const os_call *call) {
    return is_oversized(call) ? call_shortened(call, true, false) : perform_call(call);
}
