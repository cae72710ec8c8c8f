/* Pipelining: each connection keeps sending while replies are outstanding, half a window at a time,
 * so that the server always has the other half to work on. */
#include "load.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>

/* Positions in the endless noise. Each connection starts at its own. */
typedef struct stream {
    int socket;
    int64_t received, sent, promised;
} stream;

static stream *streams;
static int64_t half_window;

int stream_depth(const settings *options) {
    return MIN(STREAM_DEPTH, STREAM_WINDOW / options->message_size) / 2 * 2;
}

void stream_describe(const settings *options) {
    printf("%d connections, each with up to %d messages of %d bytes in flight\n",
           options->connections, stream_depth(options), options->message_size);
}

static bool open_streams(entrant *owner, const int ports[2]) {
    const settings *options = owner->settings;
    half_window = (int64_t)stream_depth(options) / 2 * options->message_size;
    streams = calloc((size_t)options->connections, sizeof *streams);
    for (int i = 0; i < options->connections; i++) {
        int socket = streams ? echo_connect(ports[0]) : -1;
        if (socket < 0)
            return load_cannot_connect(owner);
        streams[i] = (stream){socket, i, i, i};
    }
    return true;
}

/* Both give the bytes moved, or a negative errno. */
static int64_t push(stream *self, bool stopping) {
    while (!stopping && self->promised - self->received <= half_window)
        self->promised += half_window;
    if (self->sent == self->promised)
        return 0;
    ssize_t size = send(self->socket, noise() + self->sent % NOISE_PERIOD,
                        (size_t)(self->promised - self->sent), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size < 0)
        return errno == EAGAIN ? 0 : -errno;
    self->sent += size;
    return size;
}

static int64_t pull(stream *self) {
    int64_t size = load_receive(self->socket, noise() + self->received % NOISE_PERIOD,
                                (size_t)(self->sent - self->received));
    self->received += MAX(size, 0);
    return size;
}

static bool run_streams(entrant *owner, echo_totals *totals) {
    const settings *options = owner->settings;
    load_clock clock = load_clock_start(options->round_ns);
    int64_t bytes = 0;
    int error = 0;
    for (bool waiting = true; waiting && !error;) {
        bool stopping = load_clock_is_up(&clock);
        waiting = !stopping;
        for (stream *each = streams; each < streams + options->connections && !error; each++) {
            int64_t pulled = pull(each);
            int64_t pushed = pulled < 0 ? pulled : push(each, stopping);
            bytes += MAX(pulled, 0);
            waiting |= each->received < each->promised;
            error = pushed < 0 ? (int)pushed : load_clock_spin(&clock, pulled || pushed, options);
        }
    }
    return load_finish(owner, &clock, bytes / options->message_size, error, totals);
}

const load_kind stream_load = {.open = open_streams, .run = run_streams};
