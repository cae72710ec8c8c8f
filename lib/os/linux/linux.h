/* What Linux's files share with the io_uring backend. */
#ifndef PROACTOR_OS_LINUX_LINUX_H
#define PROACTOR_OS_LINUX_LINUX_H

#include "os/posix/posix.h"

/* Newer than some C libraries' headers. */
#define LINUX_RWF_NOWAIT 0x8
#define LINUX_RWF_NOSIGNAL 0x100

/* With MSG_TRUNC, Linux returns the whole length of a datagram that did not fit. */
static inline int linux_receive_flags(const os_descriptor *socket) {
    return socket->type == PRO_HANDLE_DATAGRAM_SOCKET ? MSG_TRUNC : 0;
}

/* Fills in and returns the struct open_how inside `open`. */
void *pro__linux_open_how(os_open *open);

#endif
