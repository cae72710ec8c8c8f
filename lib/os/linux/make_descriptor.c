/* Making descriptors that have their flags from the start. */
#include "os/posix/posix.h"

enum {
    SOCKET_FLAGS = SOCK_CLOEXEC | SOCK_NONBLOCK
};

int pro__posix_socket(int domain, int type) {
    return (int)posix_outcome(socket(domain, type | SOCKET_FLAGS, 0));
}

int pro__posix_accept(int listener) {
    return (int)posix_outcome(accept4(listener, NULL, NULL, SOCKET_FLAGS));
}

int pro__posix_socket_pair(int ends[2]) {
    return posix_status(socketpair(AF_UNIX, SOCK_STREAM | SOCKET_FLAGS, 0, ends));
}

int pro__posix_pipe(int ends[2], int status_flags) {
    return posix_status(pipe2(ends, O_CLOEXEC | status_flags));
}
