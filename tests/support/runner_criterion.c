/* Runs the tests with Criterion. */
#include "runner.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_t test_thread;
static pid_t test_process;

void runner_enter(void) {
    test_thread = pthread_self();
    test_process = getpid();
}

void runner_fail(const char *file, int line, const char *message) {
    if (getpid() == test_process && pthread_equal(pthread_self(), test_thread))
        cr_assert_fail("%s:%d: %s", file, line, message);
    (void)fprintf(stderr, "%s:%d: %s\n", file, line, message);
    abort();
}

void runner_skip(const char *reason) {
    cr_skip_test("%s", reason);
    abort();
}

bool runner_run_all(int argc, char **argv) {
    struct criterion_test_set *tests = criterion_initialize();
    bool passed = !criterion_handle_args(argc, argv, true) || criterion_run_all_tests(tests);
    criterion_finalize(tests);
    return passed;
}
