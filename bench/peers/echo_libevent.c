/* Echo on libevent's plain events, its fastest form: one recv and one send a message, through one
 * shared buffer. */
#include "peer.h"

#include <errno.h>
#include <event2/event.h>
#include <event2/event_struct.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BUFFER_SIZE = 128 * 1024
};

typedef struct connection {
    struct event event;
    char *unsent; /* what the socket had no room for; nothing is read until it has gone */
    size_t unsent_size;
} connection;

static struct event_base *base;

static void on_ready(evutil_socket_t socket, short events, void *arg);

static void watch(connection *client, int socket, short events) {
    event_assign(&client->event, base, socket, (short)(events | EV_PERSIST), on_ready, client);
    peer_check(event_add(&client->event, NULL) ? -errno : 0, "event_add");
}

/* Sends what fits and keeps the rest. Returns false if the connection is broken. */
static bool reply(connection *client, int socket, const char *data, size_t size) {
    ssize_t sent = send(socket, data, size, 0);
    if (sent < 0 && errno != EAGAIN)
        return false;
    size_t left = sent < 0 ? size : size - (size_t)sent;
    if (left || client->unsent) {
        char *rest = left ? memcpy(peer_allocate(left), data + size - left, left) : NULL;
        free(client->unsent);
        event_del(&client->event);
        *client = (connection){.unsent = rest, .unsent_size = left};
        watch(client, socket, rest ? EV_WRITE : EV_READ);
    }
    return true;
}

static bool echo(connection *client, int socket) {
    static char buffer[BUFFER_SIZE];
    ssize_t size = recv(socket, buffer, sizeof buffer, 0);
    return size > 0 ? reply(client, socket, buffer, (size_t)size) : size < 0 && errno == EAGAIN;
}

static void on_ready(evutil_socket_t socket, short events, void *arg) {
    connection *client = arg;
    if (events & EV_WRITE ? reply(client, socket, client->unsent, client->unsent_size)
                          : echo(client, socket))
        return;
    event_del(&client->event);
    close(socket);
    free(client->unsent);
    free(client);
}

static void on_accepted(struct evconnlistener *listener, evutil_socket_t socket,
                        struct sockaddr *address, int size, void *arg) {
    (void)listener, (void)address, (void)size, (void)arg;
    connection *client = peer_allocate(sizeof *client);
    *client = (connection){0};
    watch(client, socket, EV_READ);
}

int main(void) {
    int socket = peer_listen();
    base = event_base_new();
    if (!base || !evconnlistener_new(base, on_accepted, NULL, 0, 0, socket))
        peer_check(-errno, "cannot start libevent");
    peer_announce(socket, "libevent", event_get_version());
    return event_base_dispatch(base);
}
