/* Multi-reactor: one thread accepts, and deals the connections out to a reactor for each CPU. */
#include "model.h"

#include <sched.h>
#include <sys/epoll.h>
#include <unistd.h>

static void react(int poller) {
    for (;;) {
        struct epoll_event events[1024];
        int count = epoll_wait(poller, events, sizeof events / sizeof *events, -1);
        for (int i = 0; i < count; i++)
            if (!model_serve_once(events[i].data.fd))
                close(events[i].data.fd);
    }
}

int main(void) {
    static int pollers[CPU_SETSIZE];
    int listener = model_listen("an acceptor, and epoll on a thread for each CPU");
    int count = model_cpus();
    for (int i = 0; i < count; i++) {
        pollers[i] = model_create_poller();
        model_spawn(react, pollers[i]);
    }
    for (int next = 0;; next = next + 1 < count ? next + 1 : 0)
        model_watch(pollers[next], EPOLL_CTL_ADD, model_accept(listener), EPOLLIN);
}
