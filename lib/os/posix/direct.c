/* What direct I/O needs: a file's alignment, and pages of memory. */
#include "os/posix/posix.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>

enum {
    /* Enough for common disks, where the kernel does not say (Linux before 6.1, tmpfs, NFS). */
    ASSUMED_ALIGNMENT = 4096,
    HUGE_PAGE_SIZE = 2 << 20
};

static pro_alignment ask_alignment(int fd, mode_t mode) {
#ifdef STATX_DIOALIGN
    struct statx status;
    if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_DIOALIGN, &status) == 0 &&
        status.stx_mask & STATX_DIOALIGN && status.stx_dio_offset_align)
        return (pro_alignment){status.stx_dio_mem_align, status.stx_dio_offset_align};
#endif
    int sector = 0;
    if (!S_ISBLK(mode) || ioctl(fd, BLKSSZGET, &sector) < 0)
        sector = ASSUMED_ALIGNMENT;
    return (pro_alignment){(uint32_t)sector, (uint32_t)sector};
}

static uint8_t shift_for(uint32_t alignment) {
    uint8_t shift = 0;
    while (UINT64_C(1) << shift < alignment)
        shift++;
    return shift;
}

void pro__posix_learn_alignment(os_descriptor *file, mode_t mode) {
    pro_alignment needed = ask_alignment((int)file->fd, mode);
    file->memory_shift = shift_for(needed.memory);
    file->offset_shift = shift_for(needed.offset);
}

void *pro__os_pages_take(size_t size) {
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    if (size >= HUGE_PAGE_SIZE) /* a transfer then has fewer segments for the device */
        madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

void pro__os_pages_give(void *pages, size_t size) {
    munmap(pages, size);
}
