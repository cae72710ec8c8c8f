/* net.h on Winsock. */
#ifndef PROACTOR_OS_WINDOWS_SOCKETS_H
#define PROACTOR_OS_WINDOWS_SOCKETS_H

#include <proactor/types.h>

#include <winsock2.h>

#include <afunix.h>
#include <errno.h>
#include <ws2tcpip.h>

#include <iphlpapi.h>

#ifndef TCP_KEEPIDLE
#define TCP_KEEPIDLE 3
#endif

#define KEEP_IDLE_PER_SECOND 1
#define SHUT_WR SD_SEND

typedef SOCKET os_socket;

int pro__win32_start_winsock(void);
pro_fd pro__win32_socket(int domain, int type);

/* The negated errno for a code from GetLastError or WSAGetLastError, which are one. */
int pro__win32_error(DWORD code);

static inline int os_net_start(void) {
    return pro__win32_start_winsock();
}

static inline pro_fd os_open_socket(int domain, int type) {
    return pro__win32_socket(domain, type);
}

static inline int os_socket_error(void) {
    return pro__win32_error(GetLastError());
}

/* Windows allows that anyway. Its SO_REUSEADDR would take the port from a live listener. */
static inline int os_reuse_address(os_socket fd) {
    (void)fd;
    return 0;
}

static inline int os_reuse_port(os_socket fd) {
    (void)fd;
    return -EOPNOTSUPP;
}

#endif
