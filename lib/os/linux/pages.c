/* Advice about pages of memory. A length of 1 is rounded up to a page. */
#include "os/posix/posix.h"

#include <sys/mman.h>

enum {
    HUGE_PAGE_SIZE = 2 << 20
};

bool pro__posix_wipe_on_fork(void *page) {
    /* An emulator may accept any advice and ignore it, which nonsense reveals. */
    return madvise(page, 1, MADV_WIPEONFORK) == 0 && madvise(page, 1, -1) != 0;
}

void pro__posix_prefer_huge_pages(void *pages, size_t size) {
    if (size >= HUGE_PAGE_SIZE)
        madvise(pages, size, MADV_HUGEPAGE);
}
