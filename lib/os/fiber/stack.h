/* Address space for stacks. */
#ifndef PROACTOR_OS_FIBER_STACK_H
#define PROACTOR_OS_FIBER_STACK_H

#include <stdbool.h>
#include <stddef.h>

/* Lies below every stack. A frame with an array in it would step over a single page. This is also a
 * multiple of every page size. */
#define STACK_GUARD_BYTES ((size_t)64 * 1024)

/* The most that is kept at the top of a stack, above its frames. */
#define STACK_RECORD_BYTES ((size_t)3 * 1024)

/* Memory that costs nothing until it is touched, or NULL. */
char *pro__stack_map(size_t size);
void pro__stack_unmap(char *memory, size_t size);

/* Makes STACK_GUARD_BYTES at `guard` fault, and the `size` bytes above them a stack. False if the
 * system has no room for another. */
bool pro__stack_guard(char *guard, size_t size);

/* Gives a stack's pages back to the system. Its guard stays. */
void pro__stack_discard(char *bottom, size_t size);

/* Tells valgrind that a stack has a new user. */
void pro__stack_renew(char *bottom, size_t size);

size_t pro__stack_page_size(void);

#endif
