/* Connection churn: each request has a connection to itself. The oldest is answered first, and is
 * then reset, which leaves no port in TIME_WAIT. */
#include "load.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static struct sockaddr_in server_address;
static int *sockets; /* a queue */

static bool open_churn(entrant *owner, const int ports[2]) {
    server_address = (struct sockaddr_in){.sin_family = AF_INET,
                                          .sin_port = htons((uint16_t)ports[0]),
                                          .sin_addr = {htonl(INADDR_LOOPBACK)}};
    sockets = calloc((size_t)owner->settings->connections, sizeof *sockets);
    return sockets || load_cannot_connect(owner);
}

/* Leaner than echo_connect, since here connecting is most of the client's work. */
static int call(int *place, const char *message, size_t size) {
    struct linger reset = {.l_onoff = 1};
    *place = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (*place < 0 || setsockopt(*place, SOL_SOCKET, SO_LINGER, &reset, sizeof reset) ||
        connect(*place, (struct sockaddr *)&server_address, sizeof server_address) ||
        send(*place, message, size, MSG_NOSIGNAL) < 0)
        return -errno;
    return 0;
}

static bool run_churn(entrant *owner, echo_totals *totals) {
    const settings *options = owner->settings;
    size_t size = (size_t)options->message_size;
    load_clock clock = load_clock_start(options->round_ns);
    int64_t opened = 0;
    int64_t closed = 0;
    size_t received = 0;
    int error = 0;
    while (!error && (closed < opened || !load_clock_is_up(&clock))) {
        int64_t moved = 1;
        if (opened - closed < options->connections && !load_clock_is_up(&clock)) {
            error = call(&sockets[opened % options->connections], noise() + opened % NOISE_PERIOD,
                         size);
            opened++;
        } else {
            int oldest = sockets[closed % options->connections];
            moved =
                load_receive(oldest, noise() + closed % NOISE_PERIOD + received, size - received);
            if (moved < 0)
                error = (int)moved;
            else if ((received += (size_t)moved) == size) {
                close(oldest);
                closed++;
                received = 0;
            }
        }
        if (!error)
            error = load_clock_spin(&clock, moved, options);
    }
    return load_finish(owner, &clock, closed, error, totals);
}

const load_kind churn_load = {.open = open_churn, .run = run_churn, .one_at_a_time = true};
