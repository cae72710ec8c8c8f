/* O_DIRECT has done it all, and there is nobody to ask about alignment. */
#include "os/posix/posix.h"

int pro__posix_bypass_cache(int fd, mode_t mode, pro_alignment *needed) {
    (void)fd, (void)mode, (void)needed;
    return 0;
}
