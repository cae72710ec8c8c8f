#include "os/posix/posix.h"

#include <limits.h>

int pro__posix_poll(struct pollfd *entries, size_t count, pro_time timeout) {
    pro_time limit_ms = timeout / PRO_MILLISECOND + (timeout % PRO_MILLISECOND > 0);
    int limited = limit_ms < INT_MAX ? (int)limit_ms : INT_MAX;
    return (int)posix_outcome(poll(entries, (nfds_t)count, timeout == PRO_FOREVER ? -1 : limited));
}
