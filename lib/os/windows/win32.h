/* What the Windows files share. Like the rest of lib/os, they fail with a negated errno. */
#ifndef PROACTOR_OS_WINDOWS_WIN32_H
#define PROACTOR_OS_WINDOWS_WIN32_H

#include "os/call.h"
#include "os/net.h"

#include <windows.h>

enum {
    TRAIT_SYNCHRONOUS =
        TRAIT_SYSTEMS_OWN, /* somebody else's file, opened without FILE_FLAG_OVERLAPPED */
    TRAIT_PIPE_WRITER = TRAIT_SYSTEMS_OWN << 1 /* of the two sockets that stand in for a pipe */
};

static inline int win32_last_error(void) {
    return pro__win32_error(GetLastError());
}

static inline int win32_status(BOOL succeeded) {
    return succeeded ? 0 : win32_last_error();
}

static inline HANDLE win32_handle(const os_descriptor *descriptor) {
    return (HANDLE)descriptor->fd;
}

/* WSAPoll takes only sockets, and everything else is marked. */
static inline bool win32_is_socket(const os_descriptor *descriptor) {
    return !(descriptor->traits & TRAIT_UNPOLLABLE);
}

/* The memory of any read or write, as pieces. `single` provides the storage for just one. */
const pro_iovec *pro__win32_pieces(const os_call *call, pro_iovec *single, size_t *count);

int pro__win32_set_blocking(pro_fd socket, bool blocking);

/* Sets the type, and the traits that follow from it, of anything but a socket. */
int pro__win32_classify(os_descriptor *descriptor);

/* These block: CALL_OPEN, CALL_SYNC, and a read or write of anything but a socket. */
int64_t pro__win32_open(const os_call *call);
int pro__win32_sync(const os_descriptor *file);
int64_t pro__win32_transfer(const os_call *call);

#endif
