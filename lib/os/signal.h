/* The process's signal subscriptions. */
#ifndef PROACTOR_OS_SIGNAL_H
#define PROACTOR_OS_SIGNAL_H

#include "os/system.h"

#include <proactor/signal.h>

#include <stdatomic.h>

typedef struct os_subscriber {
    _Atomic(struct os_subscriber *) next;
    _Atomic(struct os_subscriber *) *place; /* the pointer that leads to it */
    unsigned wanted;                        /* pro_signals */
    atomic_uint arrived; /* those of them that came; the subscriber clears what it takes */
    os_waker waker;      /* signalled after each arrival */
} os_subscriber;

/* These two need a lock against each other, but a signal handler may walk the list meanwhile. */
static inline void subscriber_insert(_Atomic(os_subscriber *) *first, os_subscriber *subscriber) {
    os_subscriber *next = *first;
    subscriber->next = next;
    subscriber->place = first;
    if (next)
        next->place = &subscriber->next;
    *first = subscriber;
}

static inline void subscriber_remove(os_subscriber *subscriber) {
    os_subscriber *next = subscriber->next;
    *subscriber->place = next;
    if (next)
        next->place = subscriber->place;
}

/* Whether `signals` is a set that can be subscribed to. */
bool pro__os_can_subscribe(unsigned signals);

/* The caller has set `wanted` and opened `waker`. */
int pro__os_subscribe(os_subscriber *subscriber);

/* Once this returns, no signal handler on any thread still uses `subscriber`. */
void pro__os_unsubscribe(os_subscriber *subscriber);

#endif
