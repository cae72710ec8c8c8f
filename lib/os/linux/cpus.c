/* Linux's ways to spread work over CPUs. */
#include "os/cpus.h"
#include "os/substitute.h"
#include "os/system.h"

#include <errno.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

/* NULL unless the thread is pinned. The masks themselves are too large to be thread-local: glibc
 * has under 2 KiB of static TLS for all the libraries that dlopen loads, and ours must fit. */
static _Thread_local const os_pin *current_pin;

static bool apply(const os_cpu_mask *mask) {
    return sched_setaffinity(0, sizeof *mask, (const cpu_set_t *)mask) == 0;
}

void pro__os_pin(os_pin *pin, size_t share, size_t shares) {
    size_t size = sizeof(os_cpu_mask);
    cpu_set_t *before = (cpu_set_t *)&pin->before;
    cpu_set_t *own = (cpu_set_t *)&pin->share;
    if (os_is_simulated() || sched_getaffinity(0, size, before) != 0)
        return;
    size_t count = (size_t)CPU_COUNT_S(size, before);
    size_t first = shares > count ? share % count : share * count / shares;
    size_t end = shares > count ? first + 1 : (share + 1) * count / shares;
    CPU_ZERO_S(size, own);
    for (size_t cpu = 0, rank = 0; rank < end; cpu++)
        if (CPU_ISSET_S(cpu, size, before) && rank++ >= first)
            CPU_SET_S(cpu, size, own);
    current_pin = apply(&pin->share) ? pin : NULL;
}

void pro__os_pin_suspend(void) {
    if (current_pin)
        apply(&current_pin->before);
}

void pro__os_pin_resume(void) {
    if (current_pin)
        apply(&current_pin->share);
}

unsigned pro__os_cpu_count(void) {
    if (current_pin)
        return (unsigned)CPU_COUNT_S(sizeof(os_cpu_mask), (const cpu_set_t *)&current_pin->before);
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (unsigned)CPU_COUNT(&allowed);
    return (unsigned)sysconf(_SC_NPROCESSORS_ONLN); /* more CPUs than the set has room for */
}

int pro__os_share_port(pro_fd listener) {
    return setsockopt((int)listener, SOL_SOCKET, SO_REUSEPORT, &(int){1}, sizeof(int)) ? -errno : 0;
}
