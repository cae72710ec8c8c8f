/* macOS takes any alignment, but goes through the cache for what is not aligned to a page. */
#include "os/posix/posix.h"

int pro__posix_bypass_cache(int fd, mode_t mode, pro_alignment *needed) {
    (void)mode, (void)needed;
    return posix_status(fcntl(fd, F_NOCACHE, 1));
}
