#include "os/polling.h"

int pro__os_poll(struct pollfd *entries, size_t count, pro_time timeout) {
    return posix_status(poll(entries, (nfds_t)count, os_poll_milliseconds(timeout)));
}
