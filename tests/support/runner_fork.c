/* Runs each test in a forked child, where Criterion cannot: in a cross build, and under
 * ThreadSanitizer, which reserves the addresses of Criterion's shared memory. */
#ifndef TEST_RUNNER_FORK
#define TEST_RUNNER_FORK
#endif
#include "runner.h"

#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/times.h>
#include <sys/wait.h>
#include <unistd.h>

/* A test that takes this much CPU time is named, but does not fail. */
#define SLOW_SECONDS 0.5

static runner_entry *entries;
static runner_entry **last_link = &entries;

void runner_add(runner_entry *entry) {
    *last_link = entry;
    last_link = &entry->next;
}

void runner_enter(void) {
    alarm(TEST_TIME_LIMIT_SECONDS);
}

void runner_fail(const char *file, int line, const char *message) {
    (void)fprintf(stderr, "%s:%d: %s\n", file, line, message);
    _exit(EXIT_FAILURE);
}

void runner_skip(const char *reason) {
    (void)fprintf(stderr, "%s\n", reason);
    _exit(TEST_EXIT_SKIPPED);
}

/* The CPU time of all the tests that have ended, in seconds. */
static double cpu_time_of_tests(void) {
    struct tms used;
    times(&used);
    return (double)(used.tms_cutime + used.tms_cstime) / (double)sysconf(_SC_CLK_TCK);
}

static bool passes(const runner_entry *entry, unsigned *skipped_count) {
    double cpu_time_before = cpu_time_of_tests();
    pid_t child = fork();
    if (child == 0) {
        entry->run();
        exit(EXIT_SUCCESS);
    }
    int status = -1;
    if (child < 0 || waitpid(child, &status, 0) != child)
        perror("cannot run a test");
    double cpu_time = cpu_time_of_tests() - cpu_time_before;
    if (cpu_time >= SLOW_SECONDS)
        (void)fprintf(stderr, "[SLOW] %s: %.1f s of CPU time\n", entry->title, cpu_time);
    bool skipped = WIFEXITED(status) && WEXITSTATUS(status) == TEST_EXIT_SKIPPED;
    *skipped_count += skipped;
    bool late = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
    if (status != 0)
        (void)fprintf(stderr, "[%s] %s%s\n", skipped ? "SKIP" : "FAIL", entry->title,
                      late ? ": timed out" : "");
    return status == 0 || skipped;
}

bool runner_run_all(int argc, char **argv) {
    bool filtered = argc == 3 && strcmp(argv[1], "--filter") == 0;
    if (argc > 1 && !filtered) {
        (void)fprintf(stderr, "usage: %s [--filter 'SUITE/NAME']\n", argv[0]);
        return false;
    }
    unsigned tested = 0;
    unsigned failing = 0;
    unsigned skipped = 0;
    for (const runner_entry *entry = entries; entry; entry = entry->next) {
        if (filtered && fnmatch(argv[2], entry->title, 0) != 0)
            continue;
        tested++;
        failing += !passes(entry, &skipped);
    }
    (void)fprintf(stderr, "Tested: %u | Failing: %u | Skipped: %u\n", tested, failing, skipped);
    return tested > 0 && failing == 0;
}
