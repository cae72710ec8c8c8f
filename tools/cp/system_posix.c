#include "system.h"

#include <proactor/signal.h>

#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

/* Any worker may list a directory. With glibc's arena for each thread, each would come to keep the
 * memory of a whole listing. */
static void share_one_heap(void) {
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 1);
#endif
}

bool system_prepare(void) {
    share_one_heap();
    setlocale(LC_CTYPE, "");
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    /* Ignored, these signals become write errors, so a partial file is still removed. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    /* If standard error is closed, a copy could get its descriptor and receive error messages. */
    return system_guard_stream(STDERR_FILENO);
}

bool system_guard_stream(int fd) {
    return fcntl(fd, F_GETFD) >= 0 || dup2(open("/dev/null", O_RDONLY), fd) == fd;
}

bool system_is_root(void) {
    return geteuid() == 0;
}

unsigned system_reserve_descriptors(unsigned wanted) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return wanted;
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        limit.rlim_cur = limit.rlim_max;
    unsigned found = 0;
    int fd = STDERR_FILENO + 1; /* the library takes none below */
    for (; found < wanted && (rlim_t)fd < limit.rlim_cur; fd++)
        found += fcntl(fd, F_GETFD) < 0;
    /* Grow the descriptor table now. Once there are threads, Linux stalls for milliseconds each
     * time it grows. */
    int highest = fcntl(STDERR_FILENO, F_DUPFD, fd - 1);
    if (highest >= 0)
        close(highest);
    return found;
}

bool system_has_terminal(void) {
    return isatty(STDERR_FILENO);
}

unsigned system_terminal_width(void) {
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0)
        return 0;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return 0;
    return size.ws_col ? size.ws_col : 80;
}

unsigned system_unignored_signals(unsigned signals) {
    for (unsigned one = 1; one <= signals; one <<= 1) {
        struct sigaction action;
        if (signals & one && sigaction(pro_signal_to_native(one), NULL, &action) == 0 &&
            action.sa_handler == SIG_IGN)
            signals &= ~one;
    }
    return signals;
}

_Noreturn void system_exit_by_signal(unsigned signal) {
    int native = pro_signal_to_native(signal);
    raise(native);
    exit(128 + native);
}
