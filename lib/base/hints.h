/* Hints to the compiler, for the few paths that every request takes. */
#ifndef PROACTOR_BASE_HINTS_H
#define PROACTOR_BASE_HINTS_H

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Keeps a rare path, and the registers that it needs, out of its caller. */
#define OUT_OF_LINE __attribute__((noinline))

#endif
