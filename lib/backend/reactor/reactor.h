/* The reactor: completions, emulated over any way of waiting for readiness. */
#ifndef PROACTOR_BACKEND_REACTOR_REACTOR_H
#define PROACTOR_BACKEND_REACTOR_REACTOR_H

#include "backend/backend.h"

#include <proactor/ready.h>

/* Beside pro_events: the peer has half-closed or sent urgent data. */
enum {
    REACTOR_IRREGULAR = 1 << 7
};

typedef struct reactor reactor;

/* A demultiplexer embeds this, and fills in `watch` and the methods forget, wait and destroy. */
struct reactor {
    backend backend;
    list due; /* the calls that the event being dispatched has yet to reach */
    /* Asks for reports of `interest`, which replaces the last; more may be reported. One that is
     * edge-triggered reports what already holds only if it is new to the descriptor, or with
     * `recheck`. Gives a negated errno, -EPERM if the descriptor cannot be watched at all. */
    int (*watch)(reactor *self, backend_io *io, unsigned interest, bool recheck);
    bool edge_triggered;
    size_t bytes_moved; /* by calls that had waited, since the demultiplexer last cleared this */
};

/* Fills in the rest. */
void pro__reactor_init(reactor *self, const backend_config *config);

/* Called by a demultiplexer's wait, for each descriptor that has events. A `fault` other than 0 is
 * the outcome of every call that waits. */
void pro__reactor_dispatch_fault(reactor *self, backend_io *io, unsigned events, int fault);

static inline void pro__reactor_dispatch(reactor *self, backend_io *io, unsigned events) {
    pro__reactor_dispatch_fault(self, io, events, 0);
}

#endif
