#include "crowd.h"
#include "echo/client.h"
#include "transport.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    CONNECTS_AT_ONCE = 100 /* so that no listen queue overflows */
};

static bool read_reply(int socket, const http_load *load) {
    static char reply[LOAD_READ_SIZE];
    size_t body_size = load_body_size(load);
    const char *head_end = NULL;
    size_t size = 0;
    while (!head_end) {
        size_t count = transport_receive(socket, reply + size, sizeof reply - size);
        if (!count)
            return false;
        size += count;
        head_end = memmem(reply, size, "\r\n\r\n", 4);
    }
    size_t received = size - (size_t)(head_end + 4 - reply);
    bool right =
        strncmp(reply, "HTTP/1.1 200 ", 13) == 0 && load_is_body(load, head_end + 4, received, 0);
    for (; right && received < body_size; received += size) {
        size = transport_receive(socket, reply, sizeof reply);
        if (!size)
            return false;
        right = load_is_body(load, reply, size, received);
    }
    errno = EBADMSG;
    return right && received == body_size;
}

static bool fetch_from(const http_crowd *self, int first) {
    char request[64];
    int size = snprintf(request, sizeof request, "GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n",
                        load_path(&self->load));
    for (int i = first; i < self->count; i++)
        if (!transport_send(self->sockets[i], request, (size_t)size))
            return false;
    for (int i = self->count - 1; i >= first; i--) /* so it sleeps until all are answered */
        if (!read_reply(self->sockets[i], &self->load))
            return false;
    return true;
}

bool http_crowd_fetch(const http_crowd *self) {
    return fetch_from(self, 0);
}

int http1_run_batch(const http_load *load, const batch_client *client) {
    http_crowd crowd = {
        .load = *load, .sockets = client->sockets, .count = client->settings->connections};
    return http_crowd_fetch(&crowd) ? crowd.count : -errno;
}

bool http_crowd_grow(http_crowd *self, int size) {
    while (self->count < size) {
        int first = self->count;
        for (; self->count < size && self->count < first + CONNECTS_AT_ONCE; self->count++) {
            self->sockets[self->count] = echo_connect(self->port);
            if (self->sockets[self->count] < 0)
                return false;
        }
        if (!fetch_from(self, first))
            return false;
    }
    return true;
}

void http_crowd_close(http_crowd *self) {
    while (self->count)
        close(self->sockets[--self->count]);
}
