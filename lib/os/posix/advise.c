#include "os/posix/posix.h"

int pro__os_advise(const os_descriptor *file, uint64_t offset, uint64_t size, pro_advice advice) {
    static const int native[] = {[PRO_ADVISE_NORMAL] = POSIX_FADV_NORMAL,
                                 [PRO_ADVISE_SEQUENTIAL] = POSIX_FADV_SEQUENTIAL,
                                 [PRO_ADVISE_RANDOM] = POSIX_FADV_RANDOM,
                                 [PRO_ADVISE_WILL_NEED] = POSIX_FADV_WILLNEED,
                                 [PRO_ADVISE_DONT_NEED] = POSIX_FADV_DONTNEED};
    return -posix_fadvise((int)file->fd, (off_t)offset, (off_t)size, native[advice]);
}
