/* Echo on bare edge-triggered epoll: one recv and one send a message, through one shared buffer. */
#include "peer.h"

#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

/* The buffer is larger than the largest message, so that a whole message is a short read. */
enum {
    MAX_EVENTS = 1024,
    BUFFER_SIZE = 128 * 1024,
    READING = EPOLLIN | EPOLLRDHUP | EPOLLET
};

typedef struct connection {
    int socket;
    char *unsent; /* what the socket had no room for; nothing is read until it has gone */
    size_t unsent_size;
} connection;

static int poller;

static void watch(int operation, int socket, uint32_t events, connection *client) {
    struct epoll_event event = {.events = events, .data.ptr = client};
    if (epoll_ctl(poller, operation, socket, &event) != 0)
        err(EXIT_FAILURE, "epoll_ctl");
}

/* Sends what fits and keeps the rest. Returns false if the connection is broken. */
static bool reply(connection *client, const char *data, size_t size) {
    ssize_t sent = send(client->socket, data, size, MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN)
        return false;
    size_t left = sent < 0 ? size : size - (size_t)sent;
    if (left == 0 && !client->unsent)
        return true;

    char *rest = left ? memcpy(peer_allocate(left), data + size - left, left) : NULL;
    free(client->unsent);
    client->unsent = rest;
    client->unsent_size = left;
    watch(EPOLL_CTL_MOD, client->socket, rest ? EPOLLOUT | EPOLLET : READING, client);
    return true;
}

/* Returns false when the connection is over. */
static bool serve(connection *client, uint32_t events) {
    static char buffer[BUFFER_SIZE];
    if (client->unsent)
        return reply(client, client->unsent, client->unsent_size);
    for (;;) {
        ssize_t size = recv(client->socket, buffer, sizeof buffer, 0);
        if (size <= 0)
            return size < 0 && errno == EAGAIN;
        if (!reply(client, buffer, (size_t)size))
            return false;
        /* A short read emptied the socket, which saves the call that would say EAGAIN. */
        if (client->unsent || (size < BUFFER_SIZE && !(events & EPOLLRDHUP)))
            return true;
    }
}

static void accept_all(int listener) {
    int socket;
    while ((socket = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0) {
        connection *client = peer_allocate(sizeof *client);
        *client = (connection){.socket = socket};
        watch(EPOLL_CTL_ADD, socket, READING, client);
    }
    if (errno != EAGAIN && errno != ECONNABORTED)
        err(EXIT_FAILURE, "accept");
}

int main(void) {
    int listener = peer_listen();
    poller = epoll_create1(0);
    watch(EPOLL_CTL_ADD, listener, EPOLLIN, NULL);
    peer_announce(listener, "epoll,", "edge-triggered");
    for (;;) {
        struct epoll_event events[MAX_EVENTS];
        int count = epoll_wait(poller, events, MAX_EVENTS, -1);
        for (int i = 0; i < count; i++) {
            connection *client = events[i].data.ptr;
            if (!client) {
                accept_all(listener);
            } else if (!serve(client, events[i].events)) {
                close(client->socket);
                free(client->unsent);
                free(client);
            }
        }
    }
}
