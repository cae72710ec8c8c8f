#include "driver.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Each message is the next window on one block of noise. That costs nothing to make, and a stale or
 * misdirected reply does not match. */
enum {
    WINDOWS = 16381
};

/* The part of a connection's reply that has not yet come. */
typedef struct expectation {
    const char *next, *end;
} expectation;

struct echo_client {
    entrant *owner;
    const echo_driver *driver;
    void *driver_state;
    int count;
    int *sockets;
    expectation *expected;
    char *noise;
    int64_t requests, replies;
    bool active; /* bytes have arrived in this turn */
    bool stopping;
};

int echo_connect(int port) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct timeval patience = {.tv_sec = PATIENCE_S};
    struct linger reset = {.l_onoff = 1};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    if (setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) ||
        setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset) ||
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) ||
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) ||
        TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, sizeof address))) {
        close(fd);
        return -1;
    }
    return fd;
}

static const echo_driver *choose_driver(const settings *options) {
    const echo_driver *driver = options->epoll_client ? NULL : uring_driver();
    return driver ? driver : &epoll_driver;
}

const char *echo_client_driver(const settings *options) {
    return choose_driver(options)->name;
}

static int set_up(echo_client *self, int port) {
    const settings *options = self->owner->settings;
    size_t noise_size = WINDOWS + (size_t)options->message_size;
    self->sockets = calloc((size_t)options->connections, sizeof *self->sockets);
    self->expected = calloc((size_t)options->connections, sizeof *self->expected);
    self->noise = malloc(noise_size);
    if (!self->sockets || !self->expected || !self->noise)
        return -ENOMEM;
    unsigned seed = 1;
    for (size_t i = 0; i < noise_size; i++)
        self->noise[i] = (char)rand_r(&seed);

    for (; self->count < options->connections; self->count++) {
        self->sockets[self->count] = echo_connect(port);
        if (self->sockets[self->count] < 0)
            return -errno;
    }
    self->driver = choose_driver(options);
    return self->driver->open(&self->driver_state, self->sockets, options);
}

echo_client *echo_client_open(entrant *owner, int port) {
    echo_client *self = calloc(1, sizeof *self);
    int error = -ENOMEM;
    if (self) {
        self->owner = owner;
        error = set_up(self, port);
    }
    if (!error)
        return self;
    explain(owner, OUTCOME_FAILED, "cannot open %d connections: %s", owner->settings->connections,
            strerror(-error));
    echo_client_close(self);
    return NULL;
}

static int send_request(echo_client *self, int connection) {
    size_t size = (size_t)self->owner->settings->message_size;
    const char *message = self->noise + self->requests++ % WINDOWS;
    self->expected[connection] = (expectation){message, message + size};
    return self->driver->send(self->driver_state, connection, message, size);
}

int echo_client_received(echo_client *self, int connection, const char *data, size_t size) {
    expectation *reply = &self->expected[connection];
    if (size == 0)
        return -ECONNRESET;
    if (size > (size_t)(reply->end - reply->next) || memcmp(data, reply->next, size) != 0)
        return -EBADMSG;
    self->active = true;
    reply->next += size;
    if (reply->next < reply->end)
        return 0;
    self->replies++;
    return self->stopping ? 0 : send_request(self, connection);
}

bool echo_client_run(echo_client *self, int64_t duration_ns, echo_totals *totals) {
    int64_t replies_before = self->replies;
    int64_t start_ns = now_ns();
    int64_t elapsed_ns = 0;
    int64_t idle_ns = 0;
    int error = 0;
    for (int connection = 0; !error && connection < self->count; connection++)
        error = send_request(self, connection);
    while (!error && self->replies < self->requests) {
        /* A driver may put off its sends until the next turn, which is then not idle either. */
        bool was_active = self->active;
        self->active = false;
        self->stopping = elapsed_ns >= duration_ns;
        error = self->driver->turn(self->driver_state, self);

        int64_t turn_ns = now_ns() - start_ns - elapsed_ns;
        elapsed_ns += turn_ns;
        if (!was_active && !self->active)
            idle_ns += turn_ns;
        if (elapsed_ns > duration_ns + PATIENCE_S * INT64_C(1000000000))
            error = -ETIMEDOUT;
    }
    *totals = (echo_totals){.requests = (double)(self->replies - replies_before),
                            .elapsed_ns = (double)elapsed_ns,
                            .idle_ns = (double)idle_ns};
    if (!error)
        return true;
    explain(self->owner, OUTCOME_FAILED, "after %lld replies: %s", (long long)self->replies,
            error == -EBADMSG ? "a reply differs from its request" : strerror(-error));
    return false;
}

void echo_client_close(echo_client *self) {
    if (!self)
        return;
    if (self->driver_state)
        self->driver->close(self->driver_state);
    for (int i = 0; i < self->count; i++)
        close(self->sockets[i]);
    free(self->sockets);
    free(self->expected);
    free(self->noise);
    free(self);
}
