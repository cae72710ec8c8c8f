/* Making descriptors that have their flags from the start. */
#include "os/posix/posix.h"

enum {
    SOCKET_FLAGS = SOCK_CLOEXEC | SOCK_NONBLOCK
};

int pro__posix_socket(int domain, int type) {
    return posix_new_fd(socket(domain, type | SOCKET_FLAGS, 0));
}

int pro__posix_accept(int listener) {
    return posix_new_fd(accept4(listener, NULL, NULL, SOCKET_FLAGS));
}

int pro__posix_socket_pair(int ends[2]) {
    int error = posix_status(socketpair(AF_UNIX, SOCK_STREAM | SOCKET_FLAGS, 0, ends));
    return error ? error : pro__posix_pair_above_stdio(ends);
}

int pro__posix_pipe(int ends[2], int status_flags) {
    int error = posix_status(pipe2(ends, O_CLOEXEC | status_flags));
    return error ? error : pro__posix_pair_above_stdio(ends);
}
