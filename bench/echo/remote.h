/* A load in a process of its own, on the harness's CPU. Each has the whole descriptor limit, and a
 * ring that is registered like every other's. */
#ifndef BENCH_ECHO_REMOTE_H
#define BENCH_ECHO_REMOTE_H

#include "load.h"

#include <sys/types.h>

/* Zeroed, it has not started. */
typedef struct remote_load {
    pid_t pid;
    int line;
} remote_load;

/* Both explain a failure in the owner's note. Call remote_load_stop whatever the outcome. */
bool remote_load_start(remote_load *self, entrant *owner, const load_kind *kind,
                       const int ports[2]);
bool remote_load_run(remote_load *self, entrant *owner, echo_totals *totals);
void remote_load_stop(remote_load *self);

#endif
