/* A table of descriptors for poll. Entry 0 is its owner's, and the rest belong to a backend_io. */
#ifndef PROACTOR_BACKEND_REACTOR_POLL_SET_H
#define PROACTOR_BACKEND_REACTOR_POLL_SET_H

#include "backend/reactor/reactor.h"
#include "os/polling.h"

typedef struct poll_set {
    reactor *owner;
    struct pollfd *entries;
    backend_io **ios; /* by index, in the same block as `entries` */
    uint32_t last;
    uint32_t capacity;
} poll_set;

/* These three give 0 or a negated errno. Entry 0 waits for `own_fd` to be readable. */
int pro__poll_set_open(poll_set *set, reactor *owner, pro_fd own_fd);
/* With no `interest`, the descriptor leaves the set. `flags` are added to its events. */
int pro__poll_set_watch(poll_set *set, backend_io *io, unsigned interest, unsigned flags);
/* Dispatches the events of all entries but 0. */
int pro__poll_set_wait(poll_set *set, pro_time timeout);
void pro__poll_set_close(poll_set *set);

#endif
