#include "crowd.h"
#include "echo/client.h"
#include "files.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    CONNECTS_AT_ONCE = 100, /* so that no listen queue overflows */
    READ_SIZE = 65536
};

/* `data` is the part of the file that starts at `offset`. */
static bool is_right(const char *data, size_t size, size_t offset) {
    static unsigned char file[FILES_PERIOD + READ_SIZE];
    static bool made;
    for (size_t i = 0; !made && i < sizeof file; i++)
        file[i] = files_byte_at(i);
    made = true;
    return memcmp(data, file + offset % FILES_PERIOD, size) == 0;
}

/* Gives 0 with errno set on failure. */
static size_t receive(int socket, char *data, size_t most) {
    ssize_t count = TEMP_FAILURE_RETRY(recv(socket, data, most, 0));
    if (count == 0)
        errno = ECONNRESET;
    return count > 0 ? (size_t)count : 0;
}

static bool read_reply(int socket, size_t body_size) {
    static char reply[READ_SIZE];
    const char *head_end = NULL;
    size_t size = 0;
    while (!head_end) {
        size_t count = receive(socket, reply + size, sizeof reply - size);
        if (!count)
            return false;
        size += count;
        head_end = memmem(reply, size, "\r\n\r\n", 4);
    }
    size_t received = size - (size_t)(head_end + 4 - reply);
    bool right = strncmp(reply, "HTTP/1.1 200 ", 13) == 0 && is_right(head_end + 4, received, 0);
    for (; right && received < body_size; received += size) {
        size = receive(socket, reply, sizeof reply);
        if (!size)
            return false;
        right = is_right(reply, size, received);
    }
    errno = EBADMSG;
    return right && received == body_size;
}

static bool fetch_from(const http_crowd *self, int first) {
    static const char request[] = "GET /file.bin HTTP/1.1\r\nHost: localhost\r\n\r\n";
    for (int i = first; i < self->count; i++)
        if (TEMP_FAILURE_RETRY(send(self->sockets[i], request, strlen(request), MSG_NOSIGNAL)) < 0)
            return false;
    for (int i = self->count - 1; i >= first; i--) /* so it sleeps until all are answered */
        if (!read_reply(self->sockets[i], self->body_size))
            return false;
    return true;
}

bool http_crowd_fetch(const http_crowd *self) {
    return fetch_from(self, 0);
}

static int run_batch(const batch_client *client) {
    http_crowd crowd = {.body_size = (size_t)client->settings->message_size,
                        .sockets = client->sockets,
                        .count = client->settings->connections};
    return http_crowd_fetch(&crowd) ? crowd.count : -errno;
}

const batch_kind http_batch = {.run = run_batch};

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
