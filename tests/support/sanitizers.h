/* Makes a sanitizer's report fail the test that caused it. */
#ifndef TESTS_SUPPORT_SANITIZERS_H
#define TESTS_SUPPORT_SANITIZERS_H

#include <stdbool.h>

/* Has LeakSanitizer look now, since Criterion ignores how a finished test's process exits. */
bool sanitizers_find_leaks(void);

/* For a test that has failed already, and whose leaks would only bury the cause. */
void sanitizers_forgive_leaks(void);

#endif
