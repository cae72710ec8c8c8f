/* One handler fans each signal out to its subscribers. A signalfd would need the signal blocked in
 * every thread, and a library cannot arrange that for threads that are not its own. */
#include "os/signal.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>

enum {
    CATCHABLE_COUNT = 12
};

_Static_assert(PRO_SIGCONT == 1 << (CATCHABLE_COUNT - 1), "SIGCONT is the last that is caught");

static struct {
    _Atomic(os_subscriber *) first; /* the handler walks the list without the lock */
    atomic_uint handlers_running;

    pthread_mutex_t mutex; /* guards changes to the list, and the rest */
    sigset_t holders_mask;
    size_t subscribers[CATCHABLE_COUNT];
    struct sigaction previous[CATCHABLE_COUNT];
} registry = {.mutex = PTHREAD_MUTEX_INITIALIZER};

bool pro__os_can_subscribe(unsigned signals) {
    return signals && signals < 1U << CATCHABLE_COUNT;
}

static void fan_out(int native) {
    int interrupted_errno = errno;
    unsigned signal = pro_signal_from_native(native);
    registry.handlers_running++;
    for (os_subscriber *each = registry.first; each; each = each->next)
        if (each->wanted & signal && !(atomic_fetch_or(&each->arrived, signal) & signal))
            pro__os_waker_signal(&each->waker);
    registry.handlers_running--;
    errno = interrupted_errno;
}

static void install(size_t index) {
    /* A fiber's stack may be too small for a signal frame, so use another if the thread has one. */
    struct sigaction action = {.sa_handler = fan_out, .sa_flags = SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    sigaction(pro_signal_to_native(1U << index), &action, &registry.previous[index]);
}

static void restore(size_t index) {
    struct sigaction current;
    if (sigaction(pro_signal_to_native(1U << index), NULL, &current) == 0 &&
        current.sa_handler == fan_out)
        sigaction(pro_signal_to_native(1U << index), &registry.previous[index], NULL);
}

/* Signals are blocked with the lock held. A handler that forks then cannot wait for its own thread,
 * and one sent to a new child waits until the dispositions there are back. */
static void lock(void) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_mutex_lock(&registry.mutex);
    registry.holders_mask = before;
}

static void unlock(void) {
    sigset_t before = registry.holders_mask;
    pthread_mutex_unlock(&registry.mutex);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* The child cannot run the subscribers' loops, so it would swallow their signals. */
static void forget_in_child(void) {
    for (size_t i = 0; i < CATCHABLE_COUNT; i++) {
        if (registry.subscribers[i])
            restore(i);
        registry.subscribers[i] = 0;
    }
    registry.first = NULL;
    registry.handlers_running = 0;
    unlock();
}

static int fork_hooks_error;

static void add_fork_hooks(void) {
    fork_hooks_error = pthread_atfork(lock, unlock, forget_in_child);
}

int pro__os_subscribe(os_subscriber *subscriber) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_fork_hooks);
    if (fork_hooks_error)
        return -fork_hooks_error;
    lock();
    subscriber_insert(&registry.first, subscriber);
    for (size_t i = 0; i < CATCHABLE_COUNT; i++)
        if (subscriber->wanted & 1U << i && registry.subscribers[i]++ == 0)
            install(i);
    unlock();
    return 0;
}

void pro__os_unsubscribe(os_subscriber *subscriber) {
    lock();
    for (size_t i = 0; i < CATCHABLE_COUNT; i++)
        if (subscriber->wanted & 1U << i && --registry.subscribers[i] == 0)
            restore(i);
    subscriber_remove(subscriber);
    while (registry.handlers_running)
        sched_yield();
    unlock();
}
