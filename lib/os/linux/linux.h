/* What Linux's files share with the io_uring backend. */
#ifndef PROACTOR_OS_LINUX_LINUX_H
#define PROACTOR_OS_LINUX_LINUX_H

#include "os/posix/posix.h"

/* Newer than some C libraries' headers. */
#define LINUX_RWF_DSYNC 0x2
#define LINUX_RWF_NOWAIT 0x8
#define LINUX_RWF_DONTCACHE 0x80
#define LINUX_RWF_NOSIGNAL 0x100

/* From transfer_flags to those of preadv2, pwritev2 and a ring entry. */
static inline int linux_rw_flags(unsigned flags) {
    return (flags & TRANSFER_DURABLE ? LINUX_RWF_DSYNC : 0) |
           (flags & TRANSFER_NO_WAIT ? LINUX_RWF_NOWAIT : 0) |
           (flags & TRANSFER_UNCACHED ? LINUX_RWF_DONTCACHE : 0) |
           (flags & TRANSFER_NO_SIGNAL ? LINUX_RWF_NOSIGNAL : 0);
}

/* With MSG_TRUNC, Linux returns the whole length of a datagram that did not fit. */
static inline int linux_receive_flags(const os_descriptor *socket) {
    return socket->type == PRO_HANDLE_DATAGRAM_SOCKET ? MSG_TRUNC : 0;
}

/* Turns on or off the count of unread bytes that comes with each read of a TCP socket. */
bool pro__linux_count_unread(int socket, bool on);

/* Makes a CALL_READ on such a socket without waiting. The end of the stream counts as input. */
int64_t pro__linux_receive(const os_call *call, bool *left_input);

/* Fills in and returns the struct open_how inside `open`. */
void *pro__linux_open_how(os_open *open);

#endif
