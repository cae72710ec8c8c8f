/* POSIX has no such advice about pages. */
#include "os/posix/posix.h"

bool pro__posix_wipe_on_fork(void *page) {
    (void)page;
    return false;
}

void pro__posix_prefer_huge_pages(void *pages, size_t size) {
    (void)pages, (void)size;
}
