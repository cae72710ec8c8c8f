/* Makes the epoll peer use 2% more CPU, to show that the lockstep method can see that much. The
 * linker sends the peer's calls of epoll_wait here. */
#include <sys/epoll.h>
#include <time.h>

#define SURCHARGE 0.02

int real_wait(int poller, struct epoll_event *events, int most,
              int timeout_ms) __asm__("__real_epoll_wait");
int charged_wait(int poller, struct epoll_event *events, int most,
                 int timeout_ms) __asm__("__wrap_epoll_wait");

static double cpu_seconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

int charged_wait(int poller, struct epoll_event *events, int most, int timeout_ms) {
    static double paid_until;
    double now = cpu_seconds();
    double end = now + (now - paid_until) * SURCHARGE;
    while (now < end)
        now = cpu_seconds();
    paid_until = now;
    return real_wait(poller, events, most, timeout_ms);
}
