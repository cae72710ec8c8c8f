/* The loads that have one request in flight on each connection. */
#include "load.h"
#include "peers/job.h"

#include <string.h>
#include <sys/socket.h>

enum {
    DECK_SIZE = 4096
};

static echo_client *client;

/* Runs each job once, to know what the server must answer. */
static void deal_jobs(void) {
    static char requests[DECK_SIZE][JOB_MESSAGE_SIZE];
    static char replies[DECK_SIZE][JOB_MESSAGE_SIZE];
    for (int i = 0; i < DECK_SIZE; i++) {
        memcpy(requests[i], noise() + i, JOB_MESSAGE_SIZE);
        requests[i][0] = (char)(i % JOB_EVERY);
        memcpy(replies[i], requests[i], JOB_MESSAGE_SIZE);
        job_answer(replies[i], JOB_MESSAGE_SIZE);
    }
    echo_client_deal(client, (echo_deck){(char *)requests, (char *)replies, DECK_SIZE});
}

static bool open_client(entrant *owner, const int ports[2]) {
    client = echo_client_open_split(owner, ports);
    job_prepare();
    if (client && job_setup.kind != JOB_NONE)
        deal_jobs();
    return client;
}

/* An echo proves that the server has taken a connection on, and those before it. */
static bool await_echo(int socket) {
    char reply;
    return send(socket, "?", 1, MSG_NOSIGNAL) == 1 && recv(socket, &reply, 1, 0) == 1;
}

static bool open_among_idle(entrant *owner, const int ports[2]) {
    for (int i = 1; i <= IDLE_CONNECTIONS; i++) {
        int socket = echo_connect(ports[0]);
        if (socket < 0 || (i % 500 == 0 && !await_echo(socket)))
            return load_cannot_connect(owner);
    }
    return open_client(owner, ports);
}

static bool run_flat_out(entrant *owner, echo_totals *totals) {
    return echo_client_run(client, owner->settings->round_ns, totals);
}

static bool run_paced(entrant *owner, echo_totals *totals) {
    return echo_client_pace(client, owner->settings->round_ns, totals);
}

const load_kind ping_pong_load = {.open = open_client, .run = run_flat_out};
const load_kind paced_load = {.open = open_client, .run = run_paced};
const load_kind sparse_load = {.open = open_among_idle, .run = run_flat_out};
