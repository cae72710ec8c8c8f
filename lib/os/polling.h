/* poll, or WSAPoll. */
#ifndef PROACTOR_OS_POLLING_H
#define PROACTOR_OS_POLLING_H

#include "os/descriptor.h"
#include "os/net.h"

#include <proactor/ready.h>

#include <limits.h>

/* Whether neither poll nor kqueue can be relied on to wait for it. It may cost a system call. */
bool pro__os_needs_select(const os_descriptor *descriptor);

/* In the `events` of such a descriptor, for pro__os_poll. On macOS, poll has no such bit. */
#define POLL_BY_SELECT 0x4000

/* Winsock's POLLIN includes urgent data, which no read takes, so it would be reported for ever. */
#ifdef _WIN32
#define POLL_READABLE POLLRDNORM
#else
#define POLL_READABLE POLLIN
#endif

/* Waits no less than `timeout`, unless an entry is ready. It fails with a negated errno. */
int pro__os_poll(struct pollfd *entries, size_t count, pro_time timeout);

/* Rounded up, and -1 for ever. */
static inline int os_poll_milliseconds(pro_time timeout) {
    pro_time limit_ms = timeout / PRO_MILLISECOND + (timeout % PRO_MILLISECOND > 0);
    int limited = limit_ms < INT_MAX ? (int)limit_ms : INT_MAX;
    return timeout == PRO_FOREVER ? -1 : limited;
}

static inline unsigned os_events_to_poll(unsigned events) {
    return (events & PRO_READABLE ? POLL_READABLE : 0) | (events & PRO_WRITABLE ? POLLOUT : 0);
}

static inline unsigned os_events_from_poll(unsigned polled) {
    return (polled & POLLIN ? PRO_READABLE : 0) | (polled & POLLOUT ? PRO_WRITABLE : 0) |
           (polled & POLLHUP ? PRO_HANGUP : 0) | (polled & (POLLERR | POLLNVAL) ? PRO_FAULT : 0);
}

#endif
