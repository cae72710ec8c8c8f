#include "load.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

const char *noise(void) {
    static char bytes[NOISE_SIZE];
    static bool made;
    unsigned seed = 1;
    for (size_t i = 0; !made && i < sizeof bytes; i++)
        bytes[i] = (char)(i < NOISE_PERIOD ? rand_r(&seed) : bytes[i - NOISE_PERIOD]);
    made = true;
    return bytes;
}

load_clock load_clock_start(int64_t duration_ns) {
    return (load_clock){.start_ns = now_ns(), .duration_ns = duration_ns};
}

int load_clock_turn(load_clock *self, bool active) {
    int64_t turn_ns = now_ns() - self->start_ns - self->elapsed_ns;
    self->elapsed_ns += turn_ns;
    if (!active)
        self->idle_ns += turn_ns;
    return self->elapsed_ns > self->duration_ns + PATIENCE_S * INT64_C(1000000000) ? -ETIMEDOUT : 0;
}

int load_clock_spin(load_clock *self, bool active, const settings *options) {
    if (!active && !client_may_spin(options))
        sched_yield();
    return load_clock_turn(self, active);
}

bool load_finish(entrant *owner, const load_clock *clock, int64_t replies, int error,
                 echo_totals *totals) {
    *totals = (echo_totals){.requests = (double)replies,
                            .elapsed_ns = (double)clock->elapsed_ns,
                            .idle_ns = (double)clock->idle_ns};
    if (error)
        explain(owner, OUTCOME_FAILED, "after %lld replies: %s", (long long)replies,
                error == -EBADMSG ? "a reply differs from what was expected" : strerror(-error));
    return !error;
}

int64_t load_receive(int socket, const char *expected, size_t most) {
    static char buffer[STREAM_WINDOW + 1];
    /* One byte more than is due shows a reply that is too long. */
    ssize_t size = recv(socket, buffer, most + 1, MSG_DONTWAIT);
    if (size < 0)
        return errno == EAGAIN || errno == EINTR ? 0 : -errno;
    if (size == 0)
        return -ECONNRESET;
    return (size_t)size <= most && memcmp(buffer, expected, (size_t)size) == 0 ? size : -EBADMSG;
}

bool load_cannot_connect(entrant *owner) {
    explain(owner, OUTCOME_FAILED, "cannot connect: %s", strerror(errno));
    return false;
}
