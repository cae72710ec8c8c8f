/* Without a call for many datagrams, each takes its own. */
#include "os/call.h"

size_t pro__os_try_datagrams(os_datagram *datagrams, size_t count) {
    (void)datagrams, (void)count;
    return 0;
}
