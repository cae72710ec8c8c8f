/* Hints to the compiler, for the few paths that every request takes. */
#ifndef PROACTOR_BASE_HINTS_H
#define PROACTOR_BASE_HINTS_H

#include <limits.h> /* for __GLIBC__ */

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Keeps a rare path, and the registers that it needs, out of its caller. */
#define OUT_OF_LINE __attribute__((noinline))

/* glibc keeps static room for a few such bytes even in a library that is loaded late, which saves a
 * call on each access. */
#ifdef __GLIBC__
#define FAST_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) _Thread_local
#else
#define FAST_THREAD_LOCAL _Thread_local
#endif

#endif
