/* net.h on POSIX systems. */
#ifndef PROACTOR_OS_POSIX_SOCKETS_H
#define PROACTOR_OS_POSIX_SOCKETS_H

#include "os/posix/posix.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/un.h>

#ifdef __linux__
#include <netinet/udp.h>
#endif

typedef int os_socket;

static inline int os_net_start(void) {
    return 0;
}

static inline pro_fd os_open_socket(int domain, int type) {
    return pro__posix_socket(domain, type);
}

static inline int os_socket_error(void) {
    return -errno;
}

static inline int os_reuse_address(os_socket fd) {
    return posix_status(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)));
}

static inline int os_reuse_port(os_socket fd) {
    return posix_status(setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &(int){1}, sizeof(int)));
}

#endif
