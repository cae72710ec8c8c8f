/* Finding out what a descriptor is, and closing it. */
#include "os/posix/posix.h"
#include "os/socket.h"

#include <limits.h>
#include <netinet/in.h>
#include <unistd.h>

#ifdef PROACTOR_SYSTEM_LINUX
#include <stdio.h>
#include <sys/sysmacros.h>

/* Of the file systems without a device number of their own, only those that have a server register
 * a backing device under the number. fstatfs would have to ask that server. */
static bool is_remote(dev_t device) {
    if (major(device))
        return false;
    char path[40];
    (void)snprintf(path, sizeof path, "/sys/class/bdi/0:%u", minor(device));
    return access(path, F_OK) == 0;
}
#else
static bool is_remote(dev_t device) {
    (void)device;
    return false;
}
#endif

void pro__posix_classify(os_descriptor *descriptor, const struct stat *status, int status_flags) {
    mode_t mode = status->st_mode;
    if (S_ISREG(mode) || S_ISBLK(mode) || S_ISDIR(mode)) {
        descriptor->type = S_ISDIR(mode) ? PRO_HANDLE_DIRECTORY : PRO_HANDLE_FILE;
        dev_t device = S_ISBLK(mode) ? status->st_rdev : status->st_dev;
        descriptor->device = os_device_tag((uint64_t)device);
        descriptor->is_remote = is_remote(device);
        descriptor->traits |= TRAIT_UNPOLLABLE;
        if ((status_flags & O_ACCMODE) != O_RDONLY)
            descriptor->traits |= TRAIT_SLOW_CLOSE;
        descriptor->syncs_writes = status_flags & (O_DSYNC | O_SYNC);
        descriptor->appends = status_flags & O_APPEND;
    } else if (S_ISFIFO(mode)) {
        descriptor->type = PRO_HANDLE_PIPE;
    } else {
        descriptor->type = isatty((int)descriptor->fd) ? PRO_HANDLE_TERMINAL : PRO_HANDLE_OTHER;
    }
}

static bool is_tcp(int fd) {
#ifdef SO_PROTOCOL
    int protocol = 0;
    getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){sizeof protocol});
    return protocol == IPPROTO_TCP;
#else
    (void)fd;
    return false;
#endif
}

static void classify_socket(os_descriptor *socket) {
    int fd = (int)socket->fd;
    int type = 0;
    getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    if (type == SOCK_DGRAM || type == SOCK_RAW) {
        socket->type = PRO_HANDLE_DATAGRAM_SOCKET;
        return;
    }
    socket->type = pro__posix_is_listening(fd) ? PRO_HANDLE_LISTENER : PRO_HANDLE_STREAM_SOCKET;
    if (type != SOCK_STREAM)
        socket->traits |= TRAIT_RECORDS;
    /* Its maker may still accept on it. What we accept from it is of our own making. */
    if (socket->type == PRO_HANDLE_LISTENER)
        socket->traits |= TRAIT_SHARED | (is_tcp(fd) ? TRAIT_TCP : 0);
}

int pro__os_adopt(os_descriptor *descriptor, pro_fd native, unsigned flags) {
    if (native < 0 || native > INT_MAX)
        return -EBADF;
    int fd = (int)native;
    struct stat status;
    int status_flags = fcntl(fd, F_GETFL);
    if (status_flags < 0 || fstat(fd, &status) < 0)
        return -errno;

    *descriptor = (os_descriptor){.fd = fd, .traits = flags & PRO_ADOPT_OWN ? TRAIT_OWNED : 0};
    if (S_ISSOCK(status.st_mode))
        classify_socket(descriptor);
    else
        pro__posix_classify(descriptor, &status, status_flags);
    int error = status_flags & O_DIRECT ? pro__posix_make_direct(descriptor, status.st_mode) : 0;
    if (error)
        return error;

    if (status_flags & O_NONBLOCK) {
        descriptor->traits |= TRAIT_NONBLOCKING;
    } else if (flags & PRO_ADOPT_NONBLOCK && !(descriptor->traits & TRAIT_UNPOLLABLE)) {
        if (fcntl(fd, F_SETFL, status_flags | O_NONBLOCK) < 0)
            return -errno;
        descriptor->traits |= TRAIT_NONBLOCKING | TRAIT_RESTORE_BLOCKING;
    }
    return 0;
}

int pro__os_take_inherited(os_descriptor *socket) {
    int fd = (int)socket->fd;
    struct stat status;
    if (fcntl(fd, F_GETFD) != 0 || fstat(fd, &status) < 0)
        return -EBADF;
    if (!S_ISSOCK(status.st_mode))
        return -ENOTSOCK;
    int error = pro__os_adopt(socket, fd, PRO_ADOPT_OWN | PRO_ADOPT_NONBLOCK);
    os_mark_shared(socket);
    return error ? error : posix_status(fcntl(fd, F_SETFD, FD_CLOEXEC));
}

pro_fd pro__os_duplicate(const os_descriptor *original, unsigned lowest) {
    int from = lowest > STDERR_FILENO ? (int)lowest : STDERR_FILENO + 1;
    int64_t copy = posix_outcome(fcntl((int)original->fd, F_DUPFD_CLOEXEC, from));
    return (pro_fd)(copy == -EINVAL ? -EMFILE : copy); /* EINVAL: the limit is `from` or less */
}

int64_t pro__os_above_stdio(int64_t made) {
    if (made < 0 || made > STDERR_FILENO)
        return made;
    int64_t moved = pro__os_duplicate(&(os_descriptor){.fd = (pro_fd)made}, 0);
    close((int)made);
    return moved;
}

int pro__posix_pair_above_stdio(int ends[2]) {
    for (int i = 0; i < 2; i++) {
        ends[i] = (int)pro__os_above_stdio(ends[i]);
        if (ends[i] < 0) {
            close(ends[!i]);
            return ends[i];
        }
    }
    return 0;
}

int pro__os_pipe(os_descriptor ends[2]) {
    int fds[2];
    int error = pro__posix_pipe(fds, O_NONBLOCK);
    if (error)
        return error;
    for (int i = 0; i < 2; i++)
        ends[i] = (os_descriptor){
            .fd = fds[i], .traits = TRAIT_OWNED | TRAIT_NONBLOCKING, .type = PRO_HANDLE_PIPE};
    return 0;
}

int pro__os_socket_pair(os_descriptor ends[2]) {
    int fds[2];
    int error = pro__posix_socket_pair(fds);
    if (error)
        return error;
    for (int i = 0; i < 2; i++)
        ends[i] = (os_descriptor){.fd = fds[i],
                                  .traits = TRAIT_OWNED | TRAIT_NONBLOCKING,
                                  .type = PRO_HANDLE_STREAM_SOCKET};
    return 0;
}

int pro__os_close(const os_descriptor *descriptor) {
    int fd = (int)descriptor->fd;
    if (descriptor->traits & TRAIT_RESTORE_BLOCKING)
        fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) & ~O_NONBLOCK);
    /* After EINTR the descriptor is gone too, and its number may be somebody else's already. */
    if (descriptor->traits & TRAIT_OWNED && close(fd) < 0 && errno != EINTR)
        return -errno;
    return 0;
}
