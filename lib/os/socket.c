/* Making and configuring sockets. */
#include "os/socket.h"
#include "os/net.h"

#include <limits.h>

static int set(pro_fd fd, int level, int name, int value) {
    return os_set_option(fd, level, name, &value, sizeof value);
}

static int clamped(uint32_t value) {
    return value < INT_MAX ? (int)value : INT_MAX;
}

static int configure(const os_descriptor *socket, pro_family family,
                     const pro_socket_options *options) {
    pro_fd fd = socket->fd;
    bool tcp = socket->traits & TRAIT_TCP;
    int error = 0;
    if (family == PRO_FAMILY_IPV6)
        error = set(fd, IPPROTO_IPV6, IPV6_V6ONLY, options->ipv6_only);
    if (!error && options->reuse_port)
        error = os_reuse_port((os_socket)fd);
    if (!error && tcp && options->no_delay)
        error = set(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    if (!error && tcp && options->keep_alive_seconds)
        error = pro__os_socket_set(fd, PRO_SOCKET_KEEP_ALIVE_SECONDS,
                                   clamped(options->keep_alive_seconds));
    if (!error && options->send_buffer_size)
        error = set(fd, SOL_SOCKET, SO_SNDBUF, clamped(options->send_buffer_size));
    if (!error && options->receive_buffer_size)
        error = set(fd, SOL_SOCKET, SO_RCVBUF, clamped(options->receive_buffer_size));
    return error;
}

int pro__os_socket(os_descriptor *made, const pro_address *address,
                   const pro_socket_options *options) {
    int domain = ((const struct sockaddr *)address->native)->sa_family;
    int type = options->datagram ? SOCK_DGRAM : SOCK_STREAM;
    pro_fd fd = os_open_socket(domain, type);
    if (fd < 0)
        return (int)fd;
    bool tcp = type == SOCK_STREAM && domain != AF_UNIX;
    *made = (os_descriptor){.fd = fd,
                            .traits = TRAIT_OWNED | TRAIT_NONBLOCKING | (tcp ? TRAIT_TCP : 0),
                            .type = options->datagram ? PRO_HANDLE_DATAGRAM_SOCKET
                                                      : PRO_HANDLE_STREAM_SOCKET};
    int error = configure(made, pro_address_family(address), options);
    if (error)
        pro__os_close(made);
    return error;
}

int pro__os_listen(os_descriptor *socket, const pro_address *address,
                   const pro_socket_options *options) {
    os_socket fd = (os_socket)socket->fd;
    if (socket->traits & TRAIT_TCP && os_reuse_address(fd))
        return os_socket_error();
    if (bind(fd, (const struct sockaddr *)address->native, address->size) < 0)
        return os_socket_error();
    if (options->datagram)
        return 0;
    socket->type = PRO_HANDLE_LISTENER;
    /* The kernel cuts the backlog down to its own maximum, which may be above SOMAXCONN. */
    return os_socket_status(listen(fd, options->backlog ? clamped(options->backlog) : INT_MAX));
}

int pro__os_accepted(const os_descriptor *listener, os_descriptor *accepted) {
    unsigned inherited = listener->traits & (TRAIT_TCP | TRAIT_RECORDS);
    pro_fd fd = (pro_fd)pro__os_above_stdio(accepted->fd); /* io_uring may have accepted it */
    *accepted = (os_descriptor){.fd = fd,
                                .traits = TRAIT_OWNED | TRAIT_NONBLOCKING | inherited,
                                .type = PRO_HANDLE_STREAM_SOCKET};
    return fd < 0 ? (int)fd : 0;
}

int pro__os_shutdown(pro_fd socket) {
    return os_socket_status(shutdown((os_socket)socket, SHUT_WR));
}

int pro__os_reset_on_close(pro_fd socket) {
    struct linger none = {.l_onoff = 1, .l_linger = 0};
    return os_set_option(socket, SOL_SOCKET, SO_LINGER, &none, sizeof none);
}

static int address_of(pro_fd socket, bool peer, pro_address *address) {
    *address = (pro_address){0};
    struct sockaddr *native = (struct sockaddr *)address->native;
    socklen_t size = sizeof address->native;
    if ((peer ? getpeername((os_socket)socket, native, &size)
              : getsockname((os_socket)socket, native, &size)))
        return os_socket_error();
    address->size = size;
    return 0;
}

int pro__os_local_address(pro_fd socket, pro_address *address) {
    return address_of(socket, false, address);
}

int pro__os_peer_address(pro_fd socket, pro_address *address) {
    return address_of(socket, true, address);
}

typedef struct native_option {
    int level;
    int name;
} native_option;

static native_option native_option_of(pro_fd socket, pro_socket_option option) {
    pro_address local;
    switch (option) {
    case PRO_SOCKET_NO_DELAY:
        return (native_option){IPPROTO_TCP, TCP_NODELAY};
    case PRO_SOCKET_KEEP_ALIVE_SECONDS:
        return (native_option){IPPROTO_TCP, TCP_KEEPIDLE};
    case PRO_SOCKET_SEND_BUFFER_SIZE:
        return (native_option){SOL_SOCKET, SO_SNDBUF};
    case PRO_SOCKET_RECEIVE_BUFFER_SIZE:
        return (native_option){SOL_SOCKET, SO_RCVBUF};
    case PRO_SOCKET_BROADCAST:
        return (native_option){SOL_SOCKET, SO_BROADCAST};
    default:
        if (!address_of(socket, false, &local) && pro_address_family(&local) == PRO_FAMILY_IPV6)
            return (native_option){IPPROTO_IPV6, IPV6_UNICAST_HOPS};
        return (native_option){IPPROTO_IP, IP_TTL};
    }
}

/* Linux and Windows keep a second limit for the IPv4 packets of an IPv6 socket, and its least value
 * is 1. The BSDs set both at once and refuse this call, as Windows does without IPv4 traffic. */
static int set_ipv4_hop_limit(pro_fd socket, int value) {
    int error = set(socket, IPPROTO_IP, IP_TTL, value ? value : 1);
    return error == -EINVAL || error == -ENOPROTOOPT || error == -EOPNOTSUPP ? 0 : error;
}

int pro__os_socket_set(pro_fd socket, pro_socket_option option, int value) {
    if (option >= PRO_SOCKET_TRAFFIC_CLASS)
        return pro__os_datagram_option_set(socket, option, value);
    bool keep_alive = option == PRO_SOCKET_KEEP_ALIVE_SECONDS;
    native_option native = native_option_of(socket, option);
    if (keep_alive && value > INT_MAX / KEEP_IDLE_PER_SECOND)
        return -EINVAL;
    if (keep_alive)
        value *= KEEP_IDLE_PER_SECOND;
    int error = keep_alive && !value ? 0 : set(socket, native.level, native.name, value);
    if (!error && native.level == IPPROTO_IPV6)
        return set_ipv4_hop_limit(socket, value);
    return !error && keep_alive ? set(socket, SOL_SOCKET, SO_KEEPALIVE, value != 0) : error;
}

int pro__os_socket_get(pro_fd socket, pro_socket_option option, int *value) {
    if (option >= PRO_SOCKET_TRAFFIC_CLASS)
        return pro__os_datagram_option_get(socket, option, value);
    if (option == PRO_SOCKET_KEEP_ALIVE_SECONDS) {
        int error = os_get_option(socket, SOL_SOCKET, SO_KEEPALIVE, value);
        if (error || !*value)
            return error;
        error = os_get_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, value);
        *value /= KEEP_IDLE_PER_SECOND;
        return error;
    }
    native_option native = native_option_of(socket, option);
    return os_get_option(socket, native.level, native.name, value);
}
