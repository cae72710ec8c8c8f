#include "crowd.h"
#include "echo/client.h"
#include "files.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    CONNECTS_AT_ONCE = 100 /* so that no listen queue overflows */
};

static bool is_right(const char *reply, const char *body, size_t body_size) {
    bool right = strncmp(reply, "HTTP/1.1 200 ", 13) == 0;
    for (size_t i = 0; i < body_size; i++)
        right &= (unsigned char)body[i] == files_byte_at(i);
    return right;
}

static bool read_reply(int socket, size_t body_size) {
    char reply[4096];
    const char *head_end = NULL;
    size_t size = 0;
    while (!head_end || reply + size < head_end + 4 + body_size) {
        ssize_t count = TEMP_FAILURE_RETRY(recv(socket, reply + size, sizeof reply - size, 0));
        if (count == 0)
            errno = ECONNRESET;
        if (count <= 0)
            return false;
        size += (size_t)count;
        head_end = memmem(reply, size, "\r\n\r\n", 4);
    }
    errno = EBADMSG;
    return reply + size == head_end + 4 + body_size && is_right(reply, head_end + 4, body_size);
}

static bool fetch_from(const http_crowd *self, int first) {
    static const char request[] = "GET /file.bin HTTP/1.1\r\nHost: localhost\r\n\r\n";
    for (int i = first; i < self->count; i++)
        if (TEMP_FAILURE_RETRY(send(self->sockets[i], request, strlen(request), MSG_NOSIGNAL)) < 0)
            return false;
    for (int i = first; i < self->count; i++)
        if (!read_reply(self->sockets[i], self->body_size))
            return false;
    return true;
}

bool http_crowd_fetch(const http_crowd *self) {
    return fetch_from(self, 0);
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
