/* The checks, and what they say when they fail. */
#include "sanitizers.h"
#include "test.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void test_fail(const char *file, int line, const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    sanitizers_forgive_leaks();
    runner_fail(file, line, message);
}

void test_compare(const char *file, int line, const char *source, int64_t actual,
                  const char *relation, int64_t expected) {
    if (actual != expected && relation[0] != (actual < expected ? '<' : '>'))
        test_fail(file, line, "%s is %" PRId64 ", expected %s %" PRId64, source, actual, relation,
                  expected);
}

void test_check_error(const char *file, int line, const char *source, int actual, int expected) {
    if (actual != expected)
        test_fail(file, line, "%s gave %s (%d), expected %s", source, pro_error_name(actual),
                  actual, pro_error_name(expected));
}

void test_check_result(const char *file, int line, const char *source, pro_result actual,
                       int expected) {
    if (actual.error != expected)
        test_fail(file, line, "%s gave %s (%d, errno %d, %" PRIu64 " bytes), expected %s", source,
                  pro_error_name(actual.error), actual.error, actual.native, actual.bytes,
                  pro_error_name(expected));
}

void test_check_bytes(const char *file, int line, const char *source, pro_result actual,
                      uint64_t count) {
    test_check_result(file, line, source, actual, 0);
    test_compare(file, line, source, (int64_t)actual.bytes, "==", (int64_t)count);
}

void test_check_text(const char *file, int line, const char *actual, const char *expected) {
    if (!actual || strcmp(actual, expected) != 0)
        test_fail(file, line, "got \"%s\", expected \"%s\"", actual ? actual : "(null)", expected);
}

void test_check_contains(const char *file, int line, const char *text, const char *part) {
    if (!text || !strstr(text, part))
        test_fail(file, line, "\"%s\" does not contain \"%s\"", text ? text : "(null)", part);
}

void need_real_system(const char *reason) {
    (void)reason;
}
