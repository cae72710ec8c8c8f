/* The clocks, and noticing a fork. */
#include "os/posix/posix.h"
#include "os/substitute.h"
#include "os/system.h"

#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

pro_time pro__os_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * PRO_SECOND + now.tv_nsec;
}

pro_time pro__os_calendar(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * PRO_SECOND + now.tv_nsec;
}

int64_t pro__os_process_id(void) {
    return getpid();
}

bool pro__os_process_id_changed(const os_fork_guard *guard) {
    return getpid() != guard->process_id;
}

/* A simulated host never forks. */
static char never_zeroed = 1;

/* Lengths of 1 are rounded up to a page. */
void pro__os_fork_guard_open(os_fork_guard *guard) {
    if (os_is_simulated()) {
        *guard = (os_fork_guard){.page = &never_zeroed};
        return;
    }
    *guard = (os_fork_guard){.process_id = getpid()};
    char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return;
    if (pro__posix_wipe_on_fork(page)) {
        *page = 1;
        guard->page = page;
    } else {
        munmap(page, 1);
    }
}

void pro__os_fork_guard_close(os_fork_guard *guard) {
    if (guard->page && guard->page != &never_zeroed)
        munmap((char *)guard->page, 1);
    guard->page = NULL;
}
