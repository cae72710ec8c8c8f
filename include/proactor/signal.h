/* Signals as requests.
 *
 * A request subscribes to its signals from the moment it starts, which is inside pro_submit, until
 * just before its final handler. Every subscriber, on every loop, gets every signal. The first
 * subscriber to a signal replaces its disposition, and the last to leave restores it, unless the
 * program has set another since. A forked child has no subscriptions, and gets the original
 * dispositions back.
 *
 * The library's own threads block all signals, so at least one of the program's threads must leave
 * them unblocked. It need not be the one that runs the loop. A subscription holds one descriptor.
 */
#ifndef PROACTOR_SIGNAL_H
#define PROACTOR_SIGNAL_H

#include <proactor/request.h>

PRO_BEGIN_DECLS

/* The library's own numbers, the same on every platform. Each is one bit, so `|` makes a set. */
enum pro_signals {
    PRO_SIGINT = 1 << 0,
    PRO_SIGTERM = 1 << 1,
    PRO_SIGHUP = 1 << 2,
    PRO_SIGQUIT = 1 << 3,
    PRO_SIGUSR1 = 1 << 4,
    PRO_SIGUSR2 = 1 << 5,
    PRO_SIGWINCH = 1 << 6,
    PRO_SIGALRM = 1 << 7,
    PRO_SIGPIPE = 1 << 8,
    PRO_SIGCHLD = 1 << 9,
    PRO_SIGTSTP = 1 << 10,
    PRO_SIGCONT = 1 << 11,

    /* These can be sent to a child or reported in its exit status, but cannot be subscribed to. */
    PRO_SIGKILL = 1 << 20,
    PRO_SIGSTOP = 1 << 21,
    PRO_SIGABRT = 1 << 22,
    PRO_SIGSEGV = 1 << 23,
    PRO_SIGBUS = 1 << 24,
    PRO_SIGFPE = 1 << 25,
    PRO_SIGILL = 1 << 26
};

/* Completes with the first of `signals` to arrive as its `number`. An empty set, or a signal that
 * cannot be subscribed to, gives PRO_EINVAL. Between two such requests the original disposition
 * applies again, so use pro_signal_each to miss none. */
PRO_API pro_request pro_signal(unsigned signals);

/* Repeating pro_signal. If a signal arrives again before it is delivered, including while the op is
 * paused, the arrivals merge into one result, as they do in the kernel. */
PRO_API pro_request pro_signal_each(unsigned signals);

/* The static name of one signal, such as "SIGINT", or NULL. Any thread. */
PRO_API const char *pro_signal_name(unsigned signal);

/* The system's number for one signal, or 0 if it has none. Any thread. */
PRO_API int pro_signal_to_native(unsigned signal);

/* Converts a system signal number to the library's, or 0 if there is none. Any thread. */
PRO_API unsigned pro_signal_from_native(int native);

PRO_END_DECLS

#endif
