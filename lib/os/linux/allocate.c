#include "os/posix/posix.h"

int pro__os_change_space(const os_descriptor *file, uint64_t offset, uint64_t size,
                         os_space_change change) {
    static const int modes[] = {[SPACE_EXTEND] = 0,
                                [SPACE_RESERVE] = FALLOC_FL_KEEP_SIZE,
                                [SPACE_PUNCH] = FALLOC_FL_KEEP_SIZE | FALLOC_FL_PUNCH_HOLE};
    return posix_status(fallocate((int)file->fd, modes[change], (off_t)offset, (off_t)size));
}
