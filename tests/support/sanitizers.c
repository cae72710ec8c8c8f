#include "sanitizers.h"

#include <stdatomic.h>

static atomic_bool leaks_forgiven;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the runtimes' names */
__attribute__((weak)) int __lsan_do_recoverable_leak_check(void);
int __lsan_is_turned_off(void);
const char *__asan_default_options(void);
const char *__tsan_default_options(void);
const char *__ubsan_default_options(void);

int __lsan_is_turned_off(void) {
    return leaks_forgiven;
}

const char *__asan_default_options(void) {
    return "detect_stack_use_after_return=1:leak_check_at_exit=0";
}

/* By default a race changes only the exit status. */
const char *__tsan_default_options(void) {
    return "halt_on_error=1:die_after_fork=0";
}

const char *__ubsan_default_options(void) {
    return "print_stacktrace=1";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

bool sanitizers_find_leaks(void) {
    return __lsan_do_recoverable_leak_check && __lsan_do_recoverable_leak_check();
}

void sanitizers_forgive_leaks(void) {
    leaks_forgiven = true;
}
