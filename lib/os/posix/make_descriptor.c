/* Making descriptors and then setting their flags. A child that another thread forks between the
 * two steps inherits them. */
#include "os/posix/posix.h"

/* Neither call can fail on a descriptor that was just made. */
static void set_flags(int fd, int status_flags) {
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    fcntl(fd, F_SETFL, status_flags);
}

static int with_flags(int fd, int status_flags) {
    if (fd >= 0)
        set_flags(fd, status_flags);
    return posix_new_fd(fd);
}

static int both_with_flags(int returned, int ends[2], int status_flags) {
    if (returned < 0)
        return -errno;
    set_flags(ends[0], status_flags);
    set_flags(ends[1], status_flags);
    return pro__posix_pair_above_stdio(ends);
}

int pro__posix_socket(int domain, int type) {
    return with_flags(socket(domain, type, 0), O_NONBLOCK);
}

int pro__posix_accept(int listener) {
    return with_flags(accept(listener, NULL, NULL), O_NONBLOCK);
}

int pro__posix_socket_pair(int ends[2]) {
    return both_with_flags(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), ends, O_NONBLOCK);
}

int pro__posix_pipe(int ends[2], int status_flags) {
    return both_with_flags(pipe(ends), ends, status_flags);
}
