/* Linux's ways to spread work over CPUs. */
#include "os/cpus.h"
#include "os/system.h"

#include <errno.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

/* Room for the most CPUs that a kernel can be built for; one cpu_set_t holds only 1,024. */
typedef struct cpu_mask {
    cpu_set_t sets[8];
} cpu_mask;

static _Thread_local struct {
    bool active;
    cpu_mask before;
    cpu_mask share;
} pin;

static bool apply(const cpu_mask *mask) {
    return sched_setaffinity(0, sizeof *mask, mask->sets) == 0;
}

void pro__os_pin(size_t share, size_t shares) {
    size_t size = sizeof(cpu_mask);
    if (sched_getaffinity(0, size, pin.before.sets) != 0)
        return;
    size_t count = (size_t)CPU_COUNT_S(size, pin.before.sets);
    size_t first = shares > count ? share % count : share * count / shares;
    size_t end = shares > count ? first + 1 : (share + 1) * count / shares;
    CPU_ZERO_S(size, pin.share.sets);
    for (size_t cpu = 0, rank = 0; rank < end; cpu++)
        if (CPU_ISSET_S(cpu, size, pin.before.sets) && rank++ >= first)
            CPU_SET_S(cpu, size, pin.share.sets);
    pin.active = apply(&pin.share);
}

void pro__os_pin_suspend(void) {
    if (pin.active)
        apply(&pin.before);
}

void pro__os_pin_resume(void) {
    if (pin.active)
        apply(&pin.share);
}

unsigned pro__os_cpu_count(void) {
    if (pin.active)
        return (unsigned)CPU_COUNT_S(sizeof pin.before, pin.before.sets);
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (unsigned)CPU_COUNT(&allowed);
    return (unsigned)sysconf(_SC_NPROCESSORS_ONLN); /* more CPUs than the set has room for */
}

int pro__os_share_port(pro_fd listener) {
    return setsockopt((int)listener, SOL_SOCKET, SO_REUSEPORT, &(int){1}, sizeof(int)) ? -errno : 0;
}
