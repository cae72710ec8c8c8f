/* The echo load: each connection sends a message, checks every byte of the reply, and sends the
 * next. Failures are explained in the owner's note. */
#ifndef BENCH_ECHO_CLIENT_H
#define BENCH_ECHO_CLIENT_H

#include "harness/workload.h"

typedef struct echo_client echo_client;

enum {
    LATENCY_P50,
    LATENCY_P99,
    LATENCY_P999,
    LATENCY_POINTS
};

typedef struct echo_totals {
    double requests;
    double elapsed_ns;
    double idle_ns;                    /* with nothing to send and nothing arriving */
    double latency_ns[LATENCY_POINTS]; /* only at a fixed rate */
    double server_cpu_ns;              /* only in lockstep */
} echo_totals;

/* Requests that are answered with something else. Each array holds `count` messages. */
typedef struct echo_deck {
    const char *requests, *replies;
    size_t count;
} echo_deck;

/* Opens the connections that the owner's settings ask for. Returns NULL on failure. */
echo_client *echo_client_open(entrant *owner, int port);

/* The same, with every other connection going to the second port. */
echo_client *echo_client_open_split(entrant *owner, const int ports[2]);

/* Starts requests for this long, then waits for their replies. Returns false on failure. */
bool echo_client_run(echo_client *self, int64_t duration_ns, echo_totals *totals);

/* echo_client_run, but requests fall due at the rate in the owner's settings, whatever the server
 * does. One that finds no connection free waits for one, and its latency counts from when it was
 * due, so a stall is charged to every request that it held up. */
bool echo_client_pace(echo_client *self, int64_t duration_ns, echo_totals *totals);

/* Sends the deck's requests from now on. Its arrays are borrowed. */
void echo_client_deal(echo_client *self, echo_deck deck);

/* Accepts NULL. */
void echo_client_close(echo_client *self);

/* "io_uring" or "epoll": what a client with these settings will run on. */
const char *echo_client_driver(const settings *options);

/* A blocking loopback connection with timeouts, which resets on close so that it leaves no port in
 * TIME_WAIT. Returns -1 with errno set on failure. Retry calls on it after EINTR: closing a ring
 * interrupts its thread some time later, and a call with a timeout is never restarted. */
int echo_connect(int port);

#endif
