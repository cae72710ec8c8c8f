/* UDP echo on libevent, which reports readiness and leaves the datagrams to the program. */
#include "peer.h"

#include <errno.h>
#include <event2/event.h>
#include <netinet/in.h>

static void on_readable(evutil_socket_t socket, short events, void *arg) {
    (void)events, (void)arg;
    for (;;) {
        char data[2048];
        struct sockaddr_in sender;
        socklen_t sender_size = sizeof sender;
        ssize_t size =
            recvfrom(socket, data, sizeof data, 0, (struct sockaddr *)&sender, &sender_size);
        if (size < 0)
            return;
        if (sendto(socket, data, (size_t)size, 0, (struct sockaddr *)&sender, sender_size) < 0)
            peer_check(-errno, "sendto");
    }
}

int main(void) {
    int socket = peer_bind_datagrams();
    struct event_base *base = event_base_new();
    struct event *readable =
        base ? event_new(base, socket, EV_READ | EV_PERSIST, on_readable, NULL) : NULL;
    if (!readable || event_add(readable, NULL))
        peer_check(-errno, "cannot start libevent");
    peer_announce(socket, "libevent", event_get_version());
    return event_base_dispatch(base);
}
