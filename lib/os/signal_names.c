#include <proactor/signal.h>

const char *pro_signal_name(unsigned signal) {
#define NAME(name)                                                                                 \
    case PRO_##name:                                                                               \
        return #name
    switch (signal) {
        NAME(SIGINT);
        NAME(SIGTERM);
        NAME(SIGHUP);
        NAME(SIGQUIT);
        NAME(SIGUSR1);
        NAME(SIGUSR2);
        NAME(SIGWINCH);
        NAME(SIGALRM);
        NAME(SIGPIPE);
        NAME(SIGCHLD);
        NAME(SIGTSTP);
        NAME(SIGCONT);
        NAME(SIGKILL);
        NAME(SIGSTOP);
        NAME(SIGABRT);
        NAME(SIGSEGV);
        NAME(SIGBUS);
        NAME(SIGFPE);
        NAME(SIGILL);
    default:
        return NULL;
    }
}
