/* The system's sockets, for the files that every system shares. */
#ifndef PROACTOR_OS_NET_H
#define PROACTOR_OS_NET_H

#include <proactor/types.h>

#include <errno.h>

#ifdef PROACTOR_SYSTEM_WINDOWS
#include "os/windows/sockets.h"
#else
#include "os/posix/sockets.h"
#endif

/* Each of those has the type os_socket, and these, which give a negated errno:
 *
 *     os_net_start()           readies the system for any other call
 *     os_open_socket(d, t)     a non-blocking socket that no child inherits
 *     os_socket_error()        why the latest call failed
 *     os_reuse_address(fd)     lets a listener bind while old connections linger
 *     os_reuse_port(fd)        lets others bind to the same port
 */

static inline int os_socket_status(int returned) {
    return returned < 0 ? os_socket_error() : 0;
}

static inline int os_set_option(pro_fd fd, int level, int name, const void *value, size_t size) {
    return os_socket_status(setsockopt((os_socket)fd, level, name, value, (socklen_t)size));
}

static inline int os_get_option(pro_fd fd, int level, int name, int *value) {
    return os_socket_status(
        getsockopt((os_socket)fd, level, name, (void *)value, &(socklen_t){sizeof *value}));
}

#endif
