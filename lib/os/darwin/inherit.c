/* On macOS and NetBSD an accepted socket inherits SO_KEEPALIVE, but not the time that goes with it.
 */
#include "os/net.h"

/* A failure means that this is not TCP, or that the client has already reset the connection. */
void pro__posix_inherit_options(int listener, int accepted) {
    int value = 0;
    socklen_t size = sizeof value;
    if (getsockopt(listener, SOL_SOCKET, SO_KEEPALIVE, &value, &size) == 0 && value &&
        getsockopt(listener, IPPROTO_TCP, TCP_KEEPIDLE, &value, &size) == 0)
        setsockopt(accepted, IPPROTO_TCP, TCP_KEEPIDLE, &value, size);
}
