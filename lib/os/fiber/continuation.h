/* A function on a stack of its own, and switching in and out of it with the checkers told. */
#ifndef PROACTOR_OS_FIBER_CONTINUATION_H
#define PROACTOR_OS_FIBER_CONTINUATION_H

#include "os/fiber/jump.h"

#include <stdbool.h>

/* Where one side of a switch goes on. */
typedef struct continuation_side {
    void *place;
    const void *asan_bottom;
    size_t asan_size;
    void *tsan_fiber;
} continuation_side;

typedef struct continuation {
    continuation_side inside;
    continuation_side outside;
    bool sanitized;
    unsigned valgrind_stack;
    void *tsan_fiber;
    /* What it returns is the status of the last continuation_enter. */
    int (*function)(struct continuation *self);
    char *top;
} continuation;

/* Arranges for the first continuation_enter to call `function` on the stack. False if the
 * system has no memory for that. */
bool pro__continuation_init(continuation *self, void *bottom, size_t size,
                            int (*function)(continuation *self));

/* From outside, after the function has returned or before it starts. */
void pro__continuation_destroy(continuation *self);

int pro__continuation_switch_sanitized(continuation_side *from, continuation_side *to, int status);

/* Each returns the `status` of the opposite call that comes next. As the last act of a function
 * they are fastest, since a return after a switch is mispredicted. */
static inline int continuation_enter(continuation *self, int status) {
    if (self->sanitized)
        return pro__continuation_switch_sanitized(&self->outside, &self->inside, status);
    return pro__jump(&self->outside.place, self->inside.place, status);
}

static inline int continuation_leave(continuation *self, int status) {
    if (self->sanitized)
        return pro__continuation_switch_sanitized(&self->inside, &self->outside, status);
    return pro__jump(&self->inside.place, self->outside.place, status);
}

#endif
