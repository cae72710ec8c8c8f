/* The system's numbers for signals. */
#include <proactor/signal.h>

#include <signal.h>

static const struct {
    unsigned signal;
    int native;
} known[] = {
#define ROW(name)                                                                                  \
    { PRO_##name, name }
    ROW(SIGINT),  ROW(SIGTERM),  ROW(SIGHUP),  ROW(SIGQUIT), ROW(SIGUSR1),
    ROW(SIGUSR2), ROW(SIGWINCH), ROW(SIGALRM), ROW(SIGPIPE), ROW(SIGCHLD),
    ROW(SIGTSTP), ROW(SIGCONT),  ROW(SIGKILL), ROW(SIGSTOP), ROW(SIGABRT),
    ROW(SIGSEGV), ROW(SIGBUS),   ROW(SIGFPE),  ROW(SIGILL),
#undef ROW
};

int pro_signal_to_native(unsigned signal) {
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].signal == signal)
            return known[i].native;
    return 0;
}

unsigned pro_signal_from_native(int native) {
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].native == native)
            return known[i].signal;
    return 0;
}
