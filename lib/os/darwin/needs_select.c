/* On macOS, kqueue and the poll that is built on it only count the bytes in a FIFO, so they never
 * report that its other side has closed. They also refuse most devices, /dev/tty among them. */
#include "os/polling.h"

/* An anonymous pipe has no links, and is watched correctly. */
static bool is_fifo(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && (status.st_nlink || status.st_dev);
}

static bool is_refused(int fd) {
    struct pollfd trial = {.fd = fd, .events = POLLIN};
    return poll(&trial, 1, 0) > 0 && trial.revents & POLLNVAL;
}

bool pro__os_needs_select(const os_descriptor *descriptor) {
    if (os_is_socket(descriptor))
        return false;
    return (descriptor->type == PRO_HANDLE_PIPE ? is_fifo : is_refused)((int)descriptor->fd);
}
