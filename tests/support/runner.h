/* All that the tests need from a test framework. Another platform replaces only this. */
#ifndef TESTS_SUPPORT_RUNNER_H
#define TESTS_SUPPORT_RUNNER_H

#include <criterion/criterion.h>

/* Generous, because it only has to turn a hang into a failure. */
#define TEST_TIME_LIMIT_SECONDS 60

#define TEST_REGISTER(suite, name) Test(suite, name, .timeout = TEST_TIME_LIMIT_SECONDS)

/* Notes the thread and process that run the test. */
void runner_enter(void);

/* End the test. Only the first may be called from other threads and from children. */
_Noreturn void runner_fail(const char *file, int line, const char *message);
_Noreturn void test_skip(const char *reason);

#endif
