#include "os/polling.h"

int pro__os_poll(struct pollfd *entries, size_t count, pro_time timeout) {
    struct timespec limit = {timeout / PRO_SECOND, timeout % PRO_SECOND};
    return posix_status(ppoll(entries, count, timeout == PRO_FOREVER ? NULL : &limit, NULL));
}
