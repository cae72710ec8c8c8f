/* WSAPoll, and a way round its report of a half-close. */
#include "os/polling.h"
#include "os/windows/win32.h"

/* An fd_set is a count and then sockets, as many as there is room for. */
static void add_socket(SOCKET *set, SOCKET socket) {
    set[++((fd_set *)set)->fd_count] = socket;
}

_Static_assert(offsetof(fd_set, fd_array) == sizeof(SOCKET), "the count takes one socket's room");

static bool has_urgent_data(SOCKET socket) {
    struct pollfd trial = {.fd = socket, .events = POLLRDBAND};
    return WSAPoll(&trial, 1, 0) > 0 && trial.revents & POLLRDBAND;
}

/* Only waits. The next WSAPoll finds out what for. */
static int wait_with_select(const struct pollfd *entries, size_t count, int timeout_ms) {
    SOCKET *reading = calloc(3 * (count + 1) + FD_SETSIZE, sizeof(SOCKET));
    if (!reading)
        return -ENOMEM;
    SOCKET *writing = reading + count + 1;
    SOCKET *failing = writing + count + 1;
    for (size_t i = 0; i < count; i++) {
        if (entries[i].events & POLLIN)
            add_socket(reading, entries[i].fd);
        if (!(entries[i].events & POLLOUT))
            continue;
        add_socket(writing, entries[i].fd);
        /* This set reports a connect that failed, but also urgent data, which never goes away. */
        if (!has_urgent_data(entries[i].fd))
            add_socket(failing, entries[i].fd);
    }
    struct timeval limit = {timeout_ms / 1000, timeout_ms % 1000 * 1000};
    int error = os_socket_status(select(0, (fd_set *)reading, (fd_set *)writing, (fd_set *)failing,
                                        timeout_ms < 0 ? NULL : &limit));
    free(reading);
    return error;
}

/* POLLHUP comes as soon as the peer has finished sending, whether asked for or not. To a reader it
 * is the end of the stream, but a writer that waits for room would spin on it. */
int pro__os_poll(struct pollfd *entries, size_t count, pro_time timeout) {
    int timeout_ms = os_poll_milliseconds(timeout);
    int ready = WSAPoll(entries, (ULONG)count, timeout_ms);
    if (ready <= 0)
        return os_socket_status(ready);
    bool useful = false;
    for (size_t i = 0; i < count; i++) {
        if (!(entries[i].events & POLLIN) && !(entries[i].revents & POLLERR))
            entries[i].revents &= ~POLLHUP;
        useful |= entries[i].revents != 0;
    }
    return useful || !timeout_ms ? 0 : wait_with_select(entries, count, timeout_ms);
}
