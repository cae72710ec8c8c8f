/* poll, and select for the descriptors that poll gets wrong on macOS. */
#define _DARWIN_UNLIMITED_SELECT /* NOLINT: the system's name for lifting FD_SETSIZE */

#include "os/polling.h"

#include <stdlib.h>
#include <sys/select.h>

/* Each is as many fd_sets in a row as the highest descriptor needs. */
typedef struct select_sets {
    fd_set *reading;
    fd_set *writing;
} select_sets;

static void add(fd_set *sets, int fd) {
    FD_SET(fd % FD_SETSIZE, &sets[fd / FD_SETSIZE]);
}

static bool has(fd_set *sets, int fd) {
    return FD_ISSET(fd % FD_SETSIZE, &sets[fd / FD_SETSIZE]);
}

static int wait_for_any(const struct pollfd *entries, size_t count, int highest, select_sets sets,
                        int timeout_ms) {
    for (size_t i = 0; i < count; i++) {
        if (entries[i].events & POLLIN)
            add(sets.reading, entries[i].fd);
        if (entries[i].events & POLLOUT)
            add(sets.writing, entries[i].fd);
    }
    struct timeval limit = {timeout_ms / 1000, (suseconds_t)(timeout_ms % 1000) * 1000};
    return posix_status(
        select(highest + 1, sets.reading, sets.writing, NULL, timeout_ms < 0 ? NULL : &limit));
}

/* poll passes over a negative descriptor. A second call undoes this. */
static void hide_from_poll(struct pollfd *entries, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (entries[i].events & POLL_BY_SELECT)
            entries[i].fd = ~entries[i].fd;
}

/* select cannot tell a hang-up or an error from readiness, so poll reports on all that it can. */
static int collect(struct pollfd *entries, size_t count, select_sets sets) {
    hide_from_poll(entries, count);
    int error = posix_status(poll(entries, (nfds_t)count, 0));
    hide_from_poll(entries, count);
    for (size_t i = 0; i < count; i++)
        if (entries[i].events & POLL_BY_SELECT)
            entries[i].revents = (short)((has(sets.reading, entries[i].fd) ? POLLIN : 0) |
                                         (has(sets.writing, entries[i].fd) ? POLLOUT : 0));
    return error;
}

/* One closed descriptor fails a whole select, where poll would blame just its entry. */
static int find_closed(struct pollfd *entries, size_t count) {
    for (size_t i = 0; i < count; i++)
        entries[i].revents = fcntl(entries[i].fd, F_GETFD) < 0 ? POLLNVAL : 0;
    return 0;
}

static int poll_with_select(struct pollfd *entries, size_t count, int timeout_ms) {
    int highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = entries[i].fd > highest ? entries[i].fd : highest;
    size_t length = (size_t)highest / FD_SETSIZE + 1;
    fd_set few[2] = {0};
    fd_set *room = length == 1 ? few : calloc(2 * length, sizeof *room);
    if (!room)
        return -ENOMEM;
    select_sets sets = {room, room + length};
    int error = wait_for_any(entries, count, highest, sets, timeout_ms);
    if (error == -EBADF)
        error = find_closed(entries, count);
    else if (!error)
        error = collect(entries, count, sets);
    if (room != few)
        free(room);
    return error;
}

int pro__os_poll(struct pollfd *entries, size_t count, pro_time timeout) {
    int timeout_ms = os_poll_milliseconds(timeout);
    for (size_t i = 0; i < count; i++)
        if (entries[i].events & POLL_BY_SELECT)
            return poll_with_select(entries, count, timeout_ms);
    return posix_status(poll(entries, (nfds_t)count, timeout_ms));
}
