/* macOS has no posix_fadvise, and no way to drop a range from the cache. */
#include "os/posix/posix.h"

#include <limits.h>

int pro__os_advise(const os_descriptor *file, uint64_t offset, uint64_t size, pro_advice advice) {
    int fd = (int)file->fd;
    if (advice == PRO_ADVISE_DONT_NEED)
        return 0;
    if (advice != PRO_ADVISE_WILL_NEED)
        return posix_status(fcntl(fd, F_RDAHEAD, advice != PRO_ADVISE_RANDOM));
    struct radvisory range = {(off_t)offset, size && size < INT_MAX ? (int)size : INT_MAX};
    return posix_status(fcntl(fd, F_RDADVISE, &range));
}
