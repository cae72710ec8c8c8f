/* The bare switch between stacks. One of the jump_* files provides it. */
#ifndef PROACTOR_OS_FIBER_JUMP_H
#define PROACTOR_OS_FIBER_JUMP_H

#include <stddef.h>

/* Returns a place to jump to that calls `entry`, which must not return, on the given stack. */
void *pro__jump_prepare(void *bottom, size_t size, void (*entry)(void *), void *arg);

/* Stores the caller's place in `from` and goes on at `to`, whose own jump returns `status`. */
int pro__jump(void **from, void *to, int status);

#endif
