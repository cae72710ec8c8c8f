/* Where macOS differs from Linux, as the sources of xnu 11417 have it. */
#include "imitation.h"

#include "fstat.h"
#include "os/net.h"

#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/vfs.h>

#undef fstat

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

_Atomic int sink_fd = -1;
_Atomic uint64_t sink_bytes;

static bool is_anonymous_pipe(int fd) {
    struct statfs volume;
    return fstatfs(fd, &volume) == 0 && volume.f_type == PIPEFS_MAGIC;
}

pro_loop *darwin_loop(const pro_loop_options *options) {
    pro_loop *loop = test_loop(options);
    const char *backend = pro_loop_describe(loop).backend;
    if (strcmp(backend, "poll") != 0 && strcmp(backend, "kqueue") != 0)
        SKIP("macOS has only the backends poll and kqueue");
    pro_fd fd;
    if (!pro_loop_fd(test_loop(&(pro_loop_options){.embedded = true}), &fd) &&
        is_anonymous_pipe((int)fd))
        SKIP("this version of libkqueue has a descriptor that cannot be polled");
    return loop;
}

/* pipe_stat leaves the device and the count of links 0. */
int imitated_fstat(int fd, struct stat *status) {
    int returned = fstat(fd, status);
    if (returned == 0 && is_anonymous_pipe(fd))
        status->st_dev = status->st_nlink = 0;
    return returned;
}

static mode_t mode_of(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 ? status.st_mode : 0;
}

/* filt_vnode_common reports only data or room in a FIFO, and filt_specattach refuses a device. Here
 * every terminal stands for /dev/tty. */
WRAP(int, poll, struct pollfd *entries, nfds_t count, int timeout_ms) {
    for (nfds_t i = 0; i < count; i++)
        timeout_ms = S_ISCHR(mode_of(entries[i].fd)) ? 0 : timeout_ms;
    if (__real_poll(entries, count, timeout_ms) < 0)
        return -1;
    int ready = 0;
    for (struct pollfd *entry = entries; entry < entries + count; entry++) {
        mode_t mode = mode_of(entry->fd);
        if (S_ISCHR(mode))
            entry->revents = POLLNVAL;
        else if (S_ISFIFO(mode) && !is_anonymous_pipe(entry->fd))
            entry->revents &= POLLIN | POLLOUT;
        ready += entry->revents != 0;
    }
    return ready;
}

/* tcp_input copies every keep-alive setting but t_keepidle. */
WRAP(int, pro__posix_accept, int listener) {
    int accepted = __real_pro__posix_accept(listener);
    setsockopt(accepted, IPPROTO_TCP, TCP_KEEPIDLE, &(int){7200}, sizeof(int));
    return accepted;
}

static size_t total_of(const struct iovec *pieces, size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += pieces[i].iov_len;
    return total;
}

static ssize_t fail_with(int error) {
    errno = error;
    return -1;
}

static ssize_t swallow(size_t size) {
    sink_bytes += size;
    return (ssize_t)size;
}

/* vn_read, vn_write, sosend and soreceive refuse more than INT_MAX bytes. */
WRAP(int64_t, pro__posix_transfer, int fd, const struct iovec *pieces, int count, int64_t offset,
     unsigned flags) {
    size_t total = total_of(pieces, (size_t)count);
    if (total > INT_MAX)
        return -EINVAL;
    return fd == sink_fd ? swallow(total)
                         : __real_pro__posix_transfer(fd, pieces, count, offset, flags);
}

WRAP(ssize_t, sendmsg, int fd, const struct msghdr *header, int flags) {
    size_t total = total_of(header->msg_iov, header->msg_iovlen);
    if (total > INT_MAX)
        return fail_with(EINVAL);
    return fd == sink_fd ? swallow(total) : __real_sendmsg(fd, header, flags);
}

WRAP(ssize_t, recvmsg, int fd, struct msghdr *header, int flags) {
    return total_of(header->msg_iov, header->msg_iovlen) > INT_MAX
               ? fail_with(EINVAL)
               : __real_recvmsg(fd, header, flags);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
