/* Runs the tests with Criterion. */
#include "sanitizers.h"
#include "test.h"

#include <criterion/options.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    EXIT_SKIPPED = 77
};

static pthread_t test_thread;
static pid_t test_process;

void runner_enter(void) {
    test_thread = pthread_self();
    test_process = getpid();
}

void runner_fail(const char *file, int line, const char *message) {
    sanitizers_forgive_leaks();
    if (getpid() == test_process && pthread_equal(pthread_self(), test_thread))
        cr_assert_fail("%s:%d: %s", file, line, message);
    (void)fprintf(stderr, "%s:%d: %s\n", file, line, message);
    abort();
}

void test_skip(const char *reason) {
    test_end();
    cr_skip_test("%s", reason);
    abort();
}

/* The exit status for a variant that cannot be tested here, or 0. */
static int check_variant(void) {
    pro_loop_options options = test_options(NULL);
    pro_loop *loop;
    pro_reason why;
    int error = pro_loop_create(&loop, &options, &why);
    if (error) {
        (void)fprintf(stderr, "%s: %s\n", error == PRO_EBACKEND ? "Skipped" : "Failed", why.text);
        return error == PRO_EBACKEND ? EXIT_SKIPPED : EXIT_FAILURE;
    }
    pro_loop_destroy(loop);
    return 0;
}

int main(int argc, char **argv) {
    int status = check_variant();
    if (status)
        return status;
    struct criterion_test_set *tests = criterion_initialize();
    if (criterion_handle_args(argc, argv, true) && !criterion_run_all_tests(tests))
        status = EXIT_FAILURE;
    criterion_finalize(tests);
    return status;
}
