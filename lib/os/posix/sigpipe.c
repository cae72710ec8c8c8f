/* SIGPIPE goes to the thread that wrote, so that thread can block it and take it back. */
#include "os/posix/posix.h"

#include <pthread.h>

static sigset_t only_sigpipe(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    return set;
}

sigpipe_guard pro__posix_sigpipe_block(int fd) {
    sigset_t sigpipe = only_sigpipe();
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &sigpipe, &before);
    sigpipe_guard guard = {.fd = fd, .was_blocked = sigismember(&before, SIGPIPE) == 1};
    sigset_t pending;
    if (guard.was_blocked && sigpending(&pending) == 0)
        guard.was_pending = sigismember(&pending, SIGPIPE) == 1;
    return guard;
}

void pro__posix_sigpipe_unblock(sigpipe_guard guard, bool may_have_raised) {
    sigset_t sigpipe = only_sigpipe();
    /* One that was pending before is the program's own, and ours has merged with it. */
    if (may_have_raised && !guard.was_pending)
        sigtimedwait(&sigpipe, NULL, &(struct timespec){0});
    if (!guard.was_blocked)
        pthread_sigmask(SIG_UNBLOCK, &sigpipe, NULL);
}
