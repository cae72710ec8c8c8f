/* All that the tests need from a test framework. Another platform replaces only this. */
#ifndef TESTS_SUPPORT_RUNNER_H
#define TESTS_SUPPORT_RUNNER_H

#include <stdbool.h>

/* Generous, because it only has to turn a hang into a failure. */
#define TEST_TIME_LIMIT_SECONDS 180
#define TEST_EXIT_SKIPPED 77

#ifdef TEST_RUNNER_FORK

typedef struct runner_entry {
    const char *title;
    void (*run)(void);
    struct runner_entry *next;
} runner_entry;

void runner_add(runner_entry *entry);

#define TEST_REGISTER(suite, name)                                                                 \
    static void suite##_##name##_run(void);                                                        \
    __attribute__((constructor)) static void suite##_##name##_add(void) {                          \
        static runner_entry entry = {.title = #suite "/" #name, .run = suite##_##name##_run};      \
        runner_add(&entry);                                                                        \
    }                                                                                              \
    static void suite##_##name##_run(void)

#else

#include <criterion/criterion.h>
#define TEST_REGISTER(suite, name) Test(suite, name, .timeout = TEST_TIME_LIMIT_SECONDS)

#endif

/* Runs the tests that the arguments select, and returns whether they passed. */
bool runner_run_all(int argc, char **argv);

/* Called as a test begins, on its thread. */
void runner_enter(void);

/* Both end the test. Only the first may be called from other threads and from children. */
_Noreturn void runner_fail(const char *file, int line, const char *message);
_Noreturn void runner_skip(const char *reason);

#endif
