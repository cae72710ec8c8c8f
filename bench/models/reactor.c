/* Reactor: one thread waits until sockets are ready, and then makes the calls itself. A slow
 * request holds up every other. */
#include "model.h"

#include <sys/epoll.h>
#include <unistd.h>

int main(void) {
    int listener = model_listen("level-triggered epoll on one thread");
    int poller = model_create_poller();
    model_watch(poller, EPOLL_CTL_ADD, listener, EPOLLIN);
    for (;;) {
        struct epoll_event events[1024];
        int count = epoll_wait(poller, events, sizeof events / sizeof *events, -1);
        for (int i = 0; i < count; i++) {
            int socket = events[i].data.fd;
            if (socket == listener)
                model_watch(poller, EPOLL_CTL_ADD, model_accept(listener), EPOLLIN);
            else if (!model_serve_once(socket))
                close(socket);
        }
    }
}
