/* POSIX knows no affinity, and its SO_REUSEPORT, where there is one, spreads no connections. */
#include "os/cpus.h"
#include "os/system.h"

#include <errno.h>
#include <unistd.h>

unsigned pro__os_cpu_count(void) {
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

void pro__os_pin(os_pin *pin, size_t share, size_t shares) {
    (void)pin, (void)share, (void)shares;
}

void pro__os_pin_suspend(void) {
}

void pro__os_pin_resume(void) {
}

int pro__os_share_port(pro_fd listener) {
    (void)listener;
    return -EOPNOTSUPP;
}
