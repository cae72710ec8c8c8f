/* macOS defines SO_ACCEPTCONN, but getsockopt refuses it. */
#include "os/posix/posix.h"

#include <libproc.h>

bool pro__posix_is_listening(int socket) {
    struct socket_fdinfo info;
    return proc_pidfdinfo(getpid(), socket, PROC_PIDFDSOCKETINFO, &info, sizeof info) > 0 &&
           info.psi.soi_options & SO_ACCEPTCONN;
}
