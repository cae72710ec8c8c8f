/* CPU per request by the lockstep method. The client and the servers share one CPU under
 * SCHED_BATCH, where a wake-up preempts nobody. The client writes to every connection and then
 * blocks, so the server always answers a full batch, whichever of the two is faster. A round is one
 * turn of a few milliseconds for each server, charged from that server's CPU clock. */
#ifndef BENCH_LOCKSTEP_H
#define BENCH_LOCKSTEP_H

#include "echo/remote.h"
#include "harness/server.h"

/* What a batch works on. */
typedef struct batch_client {
    const settings *settings;
    int port;
    int *sockets; /* one for each connection in the settings */
} batch_client;

typedef struct batch_kind {
    /* Sends on every connection, then checks every reply. Gives the number of requests, or a
     * negative errno, with -EBADMSG for a wrong reply. */
    int (*run)(const batch_client *client);
    bool connects; /* it opens and closes the sockets itself */
} batch_kind;

extern const batch_kind ping_pong_batch;
extern const batch_kind stream_batch; /* a window of messages on each connection */
extern const batch_kind churn_batch;

enum {
    LOCKSTEP_CPU,
    LOCKSTEP_EFFICIENCY
};
extern const metric lockstep_metrics[];

/* Starts a client process for `subject`. Call remote_load_stop whatever the outcome. */
outcome lockstep_start(remote_load *remote, entrant *owner, const batch_kind *kind,
                       const server *subject);

/* One turn. The first few connect and warm up, and store no figures. */
outcome lockstep_round(remote_load *remote, entrant *owner, double *figures);

#endif
