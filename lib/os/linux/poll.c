#include "os/posix/posix.h"

int pro__posix_poll(struct pollfd *entries, size_t count, pro_time timeout) {
    struct timespec limit = {timeout / PRO_SECOND, timeout % PRO_SECOND};
    return (int)posix_outcome(ppoll(entries, count, timeout == PRO_FOREVER ? NULL : &limit, NULL));
}
