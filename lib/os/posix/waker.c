/* Waking a loop from another thread, through a pipe. */
#include "os/posix/posix.h"
#include "os/substitute.h"
#include "os/system.h"

int pro__os_waker_open(os_waker *waker) {
    if (os_is_simulated())
        return pro__os_substitute->waker_open(waker);
    int ends[2];
    int error = pro__posix_pipe(ends, O_NONBLOCK);
    *waker = error ? (os_waker){-1, -1} : (os_waker){ends[0], ends[1]};
    return error;
}

void pro__os_waker_close(os_waker *waker) {
    if (os_waker_is_simulated(waker)) {
        pro__os_substitute->waker_close(waker);
        return;
    }
    close((int)waker->signalled_fd);
    close((int)waker->fd);
}

void pro__os_waker_signal(const os_waker *waker) {
    if (os_waker_is_simulated(waker)) {
        pro__os_substitute->waker_signal(waker);
        return;
    }
    ssize_t written = write((int)waker->signalled_fd, "", 1);
    (void)written; /* a full pipe is readable already */
}

void pro__os_waker_drain(const os_waker *waker) {
    if (os_waker_is_simulated(waker)) {
        pro__os_substitute->waker_drain(waker);
        return;
    }
    char signals[256];
    while (read((int)waker->fd, signals, sizeof signals) == sizeof signals)
        continue;
}
