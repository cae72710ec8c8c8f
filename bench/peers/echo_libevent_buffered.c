/* Echo on libevent's bufferevents, as its book recommends. They gather writes by themselves. */
#include "peer.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <stdint.h>
#include <sys/param.h>

enum {
    MOST_AT_ONCE = 256 * 1024 /* the default is 16 KiB */
};

static size_t write_limit;

static void on_readable(struct bufferevent *client, void *arg) {
    (void)arg;
    struct evbuffer *input = bufferevent_get_input(client);
    if (write_limit == SIZE_MAX) {
        bufferevent_write_buffer(client, input);
        return;
    }
    size_t size = evbuffer_get_length(input);
    const unsigned char *data = evbuffer_pullup(input, -1);
    for (size_t done = 0; done < size; done += write_limit)
        bufferevent_write(client, data + done, MIN(size - done, write_limit));
    evbuffer_drain(input, size);
}

static void on_ended(struct bufferevent *client, short events, void *arg) {
    (void)events, (void)arg;
    bufferevent_free(client);
}

static void on_accepted(struct evconnlistener *listener, evutil_socket_t socket,
                        struct sockaddr *address, int size, void *base) {
    (void)listener, (void)address, (void)size;
    struct bufferevent *client = bufferevent_socket_new(base, socket, BEV_OPT_CLOSE_ON_FREE);
    peer_check(client ? 0 : -ENOMEM, "bufferevent_socket_new");
    bufferevent_set_max_single_read(client, MOST_AT_ONCE);
    bufferevent_set_max_single_write(client, MOST_AT_ONCE);
    bufferevent_setcb(client, on_readable, NULL, on_ended, NULL);
    bufferevent_enable(client, EV_READ);
}

int main(void) {
    write_limit = peer_write_limit();
    int socket = peer_listen();
    struct event_base *base = event_base_new();
    if (!base || !evconnlistener_new(base, on_accepted, base, 0, 0, socket))
        peer_check(-errno, "cannot start libevent");
    peer_announce(socket, "libevent", event_get_version());
    return event_base_dispatch(base);
}
