/* Waking a loop from another thread. */
#include "os/posix/posix.h"
#include "os/substitute.h"
#include "os/system.h"

#include <sys/eventfd.h>
#include <unistd.h>

int pro__os_waker_open(os_waker *waker) {
    if (os_is_simulated())
        return pro__os_substitute->waker_open(waker);
    waker->fd = posix_new_fd(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    return waker->fd < 0 ? (int)waker->fd : 0;
}

void pro__os_waker_close(os_waker *waker) {
    if (os_waker_is_simulated(waker)) {
        pro__os_substitute->waker_close(waker);
        return;
    }
    close((int)waker->fd);
}

void pro__os_waker_signal(const os_waker *waker) {
    if (os_waker_is_simulated(waker)) {
        pro__os_substitute->waker_signal(waker);
        return;
    }
    eventfd_write((int)waker->fd, 1);
}

void pro__os_waker_drain(const os_waker *waker) {
    if (os_waker_is_simulated(waker)) {
        pro__os_substitute->waker_drain(waker);
        return;
    }
    eventfd_read((int)waker->fd, &(eventfd_t){0});
}
