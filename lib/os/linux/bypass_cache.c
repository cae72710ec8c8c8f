/* The alignment that direct I/O needs. */
#include "os/posix/posix.h"

#include <sys/ioctl.h>
#include <sys/mount.h>

#ifdef STATX_DIOALIGN
static void ask_file_system(int fd, pro_alignment *needed) {
    struct statx status;
    if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_DIOALIGN, &status) == 0 &&
        status.stx_mask & STATX_DIOALIGN && status.stx_dio_offset_align)
        *needed = (pro_alignment){status.stx_dio_mem_align, status.stx_dio_offset_align};
}
#else
#define ask_file_system(fd, needed) ((void)0)
#endif

int pro__posix_bypass_cache(int fd, mode_t mode, pro_alignment *needed) {
    int sector;
    if (S_ISBLK(mode) && ioctl(fd, BLKSSZGET, &sector) == 0)
        *needed = (pro_alignment){(uint32_t)sector, (uint32_t)sector};
    ask_file_system(fd, needed);
    return 0;
}
