/* The process's signal subscriptions: the library's only global state. */
#ifndef PROACTOR_OS_SIGNAL_H
#define PROACTOR_OS_SIGNAL_H

#include "os/system.h"

#include <proactor/signal.h>

#include <stdatomic.h>

typedef struct os_subscriber {
    _Atomic(struct os_subscriber *) next;
    unsigned wanted;     /* pro_signals */
    atomic_uint arrived; /* those of them that came; the subscriber clears what it takes */
    os_waker waker;      /* signalled after each arrival */
} os_subscriber;

/* Whether `signals` is a set that can be subscribed to. */
bool pro__os_can_subscribe(unsigned signals);

/* The caller has set `wanted` and opened `waker`. */
int pro__os_subscribe(os_subscriber *subscriber);

/* Once this returns, no signal handler on any thread still uses `subscriber`. */
void pro__os_unsubscribe(os_subscriber *subscriber);

#endif
