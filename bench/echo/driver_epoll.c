/* The client where there is no io_uring. Sends block, which one message in flight makes safe. */
#include "driver.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MAX_EVENTS = 1024,
    BUFFER_SIZE = 65536,
    WAIT_MS = 100
};

typedef struct epoll_state {
    int poller;
    int wait_ms;
    const int *sockets;
    char buffer[BUFFER_SIZE];
} epoll_state;

static int open_driver(void **state, const int *sockets, const settings *options) {
    epoll_state *self = *state = malloc(sizeof *self);
    if (!self)
        return -ENOMEM;
    self->sockets = sockets;
    self->wait_ms = client_may_spin(options) ? 0 : WAIT_MS;
    self->poller = epoll_create1(EPOLL_CLOEXEC);
    if (self->poller < 0)
        return -errno;
    for (int i = 0; i < options->connections; i++) {
        struct epoll_event event = {.events = EPOLLIN, .data.fd = i};
        if (epoll_ctl(self->poller, EPOLL_CTL_ADD, sockets[i], &event) != 0)
            return -errno;
    }
    return 0;
}

static int send_message(void *state, int connection, const char *data, size_t size) {
    const epoll_state *self = state;
    for (size_t done = 0; done < size;) {
        ssize_t sent = TEMP_FAILURE_RETRY(
            send(self->sockets[connection], data + done, size - done, MSG_NOSIGNAL));
        if (sent < 0)
            return -errno;
        done += (size_t)sent;
    }
    return 0;
}

static int turn(void *state, echo_client *client) {
    epoll_state *self = state;
    struct epoll_event events[MAX_EVENTS];
    int count = epoll_wait(self->poller, events, MAX_EVENTS, self->wait_ms);
    int error = count < 0 && errno != EINTR ? -errno : 0;
    for (int i = 0; !error && i < count; i++) {
        int connection = events[i].data.fd;
        ssize_t size = recv(self->sockets[connection], self->buffer, BUFFER_SIZE, MSG_DONTWAIT);
        if (size >= 0)
            error = echo_client_received(client, connection, self->buffer, (size_t)size);
        else if (errno != EAGAIN)
            error = -errno;
    }
    return error;
}

static void close_driver(void *state) {
    epoll_state *self = state;
    if (self->poller >= 0)
        close(self->poller);
    free(self);
}

const echo_driver epoll_driver = {"epoll", open_driver, send_message, turn, close_driver};
