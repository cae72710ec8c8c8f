/* WSAPoll waits only for sockets, so a waker, a socket pair and a pipe are made of loopback ones.
 */
#include "os/socket.h"
#include "os/system.h"
#include "os/windows/win32.h"

/* As much as a pipe holds elsewhere. Left alone, TCP would grow to take many megabytes. */
enum {
    PAIR_BUFFER_SIZE = 64 << 10
};

static int bind_to_loopback(os_descriptor *socket, const pro_socket_options *options,
                            pro_address *bound) {
    *bound = (pro_address){.size = sizeof(struct sockaddr_in)};
    *(struct sockaddr_in *)bound->native =
        (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int error = pro__os_socket(socket, bound, options);
    if (error)
        return error;
    error = pro__os_listen(socket, bound, options);
    if (!error)
        error = pro__os_local_address(socket->fd, bound);
    if (error)
        pro__os_close(socket);
    return error;
}

static int connect_to(pro_fd socket, const pro_address *address) {
    return os_socket_status(
        connect((SOCKET)socket, (const struct sockaddr *)address->native, (int)address->size));
}

/* A datagram socket that is connected to itself, and so hears nobody else. */
int pro__os_waker_open(os_waker *waker) {
    os_descriptor socket;
    pro_address address;
    int error = bind_to_loopback(&socket, &(pro_socket_options){.datagram = true}, &address);
    if (error)
        return error;
    waker->fd = socket.fd;
    error = connect_to(socket.fd, &address);
    if (error)
        pro__os_close(&socket);
    return error;
}

void pro__os_waker_close(os_waker *waker) {
    closesocket((SOCKET)waker->fd);
}

/* A refusal does not mean that a datagram is waiting. Wine refuses while another thread is still
 * inside its send, whose datagram may have been drained already. */
void pro__os_waker_signal(const os_waker *waker) {
    while (send((SOCKET)waker->fd, "", 1, 0) < 0 && WSAGetLastError() == WSAEWOULDBLOCK)
        SwitchToThread();
}

void pro__os_waker_drain(const os_waker *waker) {
    while (recv((SOCKET)waker->fd, &(char){0}, 1, 0) >= 0)
        continue;
}

/* Any process may have connected first, so the caller is told by its address. */
static int accept_only(const os_descriptor *listener, pro_fd caller, os_descriptor *accepted) {
    pro_address expected;
    int error = pro__os_local_address(caller, &expected);
    if (!error)
        error = pro__win32_set_blocking(listener->fd, true);
    while (!error) {
        SOCKET fd = accept((SOCKET)listener->fd, NULL, NULL);
        if (fd == INVALID_SOCKET)
            return win32_last_error();
        pro_address peer;
        if (!pro__os_peer_address((pro_fd)fd, &peer) && !memcmp(&peer, &expected, sizeof peer)) {
            accepted->fd = (pro_fd)fd;
            pro__os_accepted(listener, accepted);
            pro__win32_set_blocking(accepted->fd, false);
            return 0;
        }
        closesocket(fd);
    }
    return error;
}

static int connect_pair(const os_descriptor *listener, const pro_address *address,
                        os_descriptor ends[2]) {
    int error = pro__win32_set_blocking(ends[1].fd, true);
    if (!error)
        error = connect_to(ends[1].fd, address);
    if (!error)
        error = pro__win32_set_blocking(ends[1].fd, false);
    return error ? error : accept_only(listener, ends[1].fd, &ends[0]);
}

int pro__os_socket_pair(os_descriptor ends[2]) {
    static const pro_socket_options options = {.no_delay = true,
                                               .send_buffer_size = PAIR_BUFFER_SIZE,
                                               .receive_buffer_size = PAIR_BUFFER_SIZE};
    os_descriptor listener;
    pro_address address;
    int error = bind_to_loopback(&listener, &options, &address);
    if (error)
        return error;
    error = pro__os_socket(&ends[1], &address, &options);
    if (!error) {
        error = connect_pair(&listener, &address, ends);
        if (error)
            pro__os_close(&ends[1]);
    }
    pro__os_close(&listener);
    return error;
}

int pro__os_pipe(os_descriptor ends[2]) {
    int error = pro__os_socket_pair(ends);
    if (error)
        return error;
    ends[0].type = ends[1].type = PRO_HANDLE_PIPE;
    ends[1].traits |= TRAIT_PIPE_WRITER;
    pro__os_reset_on_close(ends[0].fd); /* so that the very next write fails */
    return 0;
}
