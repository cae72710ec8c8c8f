/* What direct I/O needs: a file's alignment, and pages of memory. */
#include "os/posix/posix.h"
#include "os/substitute.h"

#include <sys/mman.h>

static uint8_t shift_for(uint32_t alignment) {
    uint8_t shift = 0;
    while (UINT64_C(1) << shift < alignment)
        shift++;
    return shift;
}

int pro__posix_make_direct(os_descriptor *file, mode_t mode) {
    if (!(file->traits & TRAIT_UNPOLLABLE))
        return 0;
    pro_alignment needed = ASSUMED_ALIGNMENT;
    int error = pro__posix_bypass_cache((int)file->fd, mode, &needed);
    file->traits |= TRAIT_LACKS_NOWAIT; /* a direct read waits for the device regardless */
    file->memory_shift = shift_for(needed.memory);
    file->offset_shift = shift_for(needed.offset);
    return error;
}

void *pro__os_pages_take(size_t size) {
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    pro__posix_prefer_huge_pages(pages, size); /* a transfer then has fewer segments */
    os_own_mapping(pages, size);
    return pages;
}

void pro__os_pages_give(void *pages, size_t size) {
    os_disown(pages);
    munmap(pages, size);
}
