/* Advice about pages of memory. Large ones are the kernel's own choice. */
#include "os/posix/posix.h"

#include <sys/mman.h>

#ifndef INHERIT_ZERO
#define INHERIT_ZERO MAP_INHERIT_ZERO /* NetBSD */
#endif

bool pro__posix_wipe_on_fork(void *page) {
    return minherit(page, (size_t)sysconf(_SC_PAGESIZE), INHERIT_ZERO) == 0;
}

void pro__posix_prefer_huge_pages(void *pages, size_t size) {
    (void)pages, (void)size;
}
