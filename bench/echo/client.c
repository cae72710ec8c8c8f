#include "driver.h"
#include "harness/statistics.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct expectation {
    const char *next, *end; /* the part of the connection's reply that has not yet come */
    int64_t due_ns;
} expectation;

/* The state of a run at a fixed rate. */
typedef struct schedule {
    int64_t start_ns;
    size_t planned, sent, answered;
    double *latencies_ns;
    int *unused; /* a queue of connections: `sent` have left it, and `answered` come back */
} schedule;

struct echo_client {
    entrant *owner;
    const echo_driver *driver;
    void *driver_state;
    int count;
    int *sockets;
    expectation *expected;
    echo_deck deck;
    size_t stride; /* between the deck's messages */
    schedule *pace;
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

static int set_up(echo_client *self, const int ports[2]) {
    const settings *options = self->owner->settings;
    self->deck = (echo_deck){noise(), noise(), NOISE_PERIOD};
    self->stride = 1;
    self->sockets = calloc((size_t)options->connections, sizeof *self->sockets);
    self->expected = calloc((size_t)options->connections, sizeof *self->expected);
    if (!self->sockets || !self->expected)
        return -ENOMEM;

    for (; self->count < options->connections; self->count++) {
        self->sockets[self->count] = echo_connect(ports[self->count % 2]);
        if (self->sockets[self->count] < 0)
            return -errno;
    }
    self->driver = choose_driver(options);
    return self->driver->open(&self->driver_state, self->sockets, options);
}

echo_client *echo_client_open(entrant *owner, int port) {
    return echo_client_open_split(owner, (const int[]){port, port});
}

echo_client *echo_client_open_split(entrant *owner, const int ports[2]) {
    echo_client *self = calloc(1, sizeof *self);
    int error = -ENOMEM;
    if (self) {
        self->owner = owner;
        error = set_up(self, ports);
    }
    if (!error)
        return self;
    explain(owner, OUTCOME_FAILED, "cannot open %d connections: %s", owner->settings->connections,
            strerror(-error));
    echo_client_close(self);
    return NULL;
}

void echo_client_deal(echo_client *self, echo_deck deck) {
    self->deck = deck;
    self->stride = (size_t)self->owner->settings->message_size;
}

static int send_request(echo_client *self, int connection, int64_t due_ns) {
    size_t size = (size_t)self->owner->settings->message_size;
    size_t offset = (size_t)self->requests++ % self->deck.count * self->stride;
    const char *reply = self->deck.replies + offset;
    self->expected[connection] = (expectation){reply, reply + size, due_ns};
    return self->driver->send(self->driver_state, connection, self->deck.requests + offset, size);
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
    schedule *pace = self->pace;
    if (!pace)
        return self->stopping ? 0 : send_request(self, connection, 0);
    pace->latencies_ns[pace->answered] = (double)(now_ns() - reply->due_ns);
    pace->unused[pace->answered++ % (size_t)self->count] = connection;
    return 0;
}

static int send_what_is_due(echo_client *self, int64_t elapsed_ns) {
    schedule *pace = self->pace;
    size_t connections = (size_t)self->count;
    int error = 0;
    while (!error && pace->sent < pace->planned && pace->sent - pace->answered < connections) {
        int64_t due_ns = (int64_t)((double)pace->sent * 1e9 / self->owner->settings->rate);
        if (due_ns > elapsed_ns)
            break;
        self->active = true;
        error =
            send_request(self, pace->unused[pace->sent++ % connections], pace->start_ns + due_ns);
    }
    return error;
}

static bool is_finished(const echo_client *self) {
    return self->pace ? self->pace->answered == self->pace->planned
                      : self->replies == self->requests;
}

bool echo_client_run(echo_client *self, int64_t duration_ns, echo_totals *totals) {
    int64_t replies_before = self->replies;
    load_clock clock = load_clock_start(duration_ns);
    int error = 0;
    if (self->pace)
        self->pace->start_ns = clock.start_ns;
    else
        for (int connection = 0; !error && connection < self->count; connection++)
            error = send_request(self, connection, 0);
    while (!error && !is_finished(self)) {
        /* A driver may put off its sends until the next turn, which is then not idle either. */
        bool was_active = self->active;
        self->active = false;
        self->stopping = load_clock_is_up(&clock);
        if (self->pace)
            error = send_what_is_due(self, clock.elapsed_ns);
        if (!error)
            error = self->driver->turn(self->driver_state, self);
        if (!error)
            error = load_clock_turn(&clock, was_active || self->active);
    }
    return load_finish(self->owner, &clock, self->replies - replies_before, error, totals);
}

bool echo_client_pace(echo_client *self, int64_t duration_ns, echo_totals *totals) {
    size_t planned = (size_t)((double)duration_ns / 1e9 * self->owner->settings->rate) + 1;
    schedule pace = {.planned = planned,
                     .latencies_ns = malloc(planned * sizeof(double)),
                     .unused = malloc((size_t)self->count * sizeof(int))};
    bool done = pace.latencies_ns && pace.unused;
    if (done) {
        for (int connection = 0; connection < self->count; connection++)
            pace.unused[connection] = connection;
        /* Page faults in the middle of the run would count as the server's latency. */
        explicit_bzero(pace.latencies_ns, planned * sizeof(double));
        self->pace = &pace;
        done = echo_client_run(self, duration_ns, totals);
        self->pace = NULL;
    } else {
        explain(self->owner, OUTCOME_FAILED, "out of memory");
    }
    if (done)
        percentiles(pace.latencies_ns, planned, (const double[]){0.5, 0.99, 0.999},
                    totals->latency_ns, LATENCY_POINTS);
    free(pace.latencies_ns);
    free(pace.unused);
    return done;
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
    free(self);
}
