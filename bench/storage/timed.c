/* Runs a command, and prints "SECONDS CPU_SECONDS PEAK_KIB". A child's peak memory starts from its
 * parent's size, so it takes a parent as small as this one to measure it. */
#include "helper.h"

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds_in(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv) {
    if (argc < 2)
        errx(1, "usage: timed COMMAND...");
    int64_t began_ns = clock_ns();
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execvp(argv[1], argv + 1);
        err(EXIT_SKIPPED, "cannot run %s", argv[1]);
    }
    int status;
    struct rusage usage;
    if (pid < 0 || wait4(pid, &status, 0, &usage) < 0)
        err(1, "%s", argv[1]);
    if (!WIFEXITED(status))
        errx(1, "%s was killed by signal %d", argv[1], WTERMSIG(status));
    if (status == 0)
        printf("%f %f %ld\n", (double)(clock_ns() - began_ns) / 1e9,
               seconds_in(usage.ru_utime) + seconds_in(usage.ru_stime), usage.ru_maxrss);
    return WEXITSTATUS(status);
}
