/* A function on a stack of its own, and switching in and out of it with the checkers told. */
#ifndef PROACTOR_OS_FIBER_CONTINUATION_H
#define PROACTOR_OS_FIBER_CONTINUATION_H

#include "os/fiber/exceptions.h"
#include "os/fiber/jump.h"

#include <stdbool.h>

/* What the sanitizers know of one side of a switch. */
typedef struct continuation_side {
    const void *asan_bottom;
    size_t asan_size;
    union {
        void *asan_fake_stack; /* while this side is suspended */
        void *tsan_fiber;
    };
} continuation_side;

enum {
    SIDE_INSIDE,
    SIDE_OUTSIDE
};

typedef struct continuation {
    /* What it returns is the status of the last continuation_enter. */
    int (*function)(struct continuation *self);
    char *top;
    void *tsan_fiber;
    unsigned valgrind_stack;
    continuation_side sides[2];
    exception_state exceptions[MOST_CXX_RUNTIMES]; /* of the side that is suspended */

    /* A plain switch touches only these. They come last, next to what their owner touches. */
    void *places[2]; /* where each side goes on */
    bool sanitized;
} continuation;

/* Arranges for the first continuation_enter of a zeroed continuation to call `function` on the
 * stack. False if the system has no memory for that. */
bool pro__continuation_init(continuation *self, void *bottom, size_t size,
                            int (*function)(continuation *self));

/* From outside, after the function has returned or before it starts. */
void pro__continuation_destroy(continuation *self);

/* A switch that also sees to C++ exceptions and the sanitizers. */
int pro__continuation_switch_fully(continuation *self, int to, int status);

static inline int continuation_switch(continuation *self, int to, int status) {
    if (self->sanitized || cxx_may_be_loaded())
        return pro__continuation_switch_fully(self, to, status);
    return pro__jump(&self->places[!to], self->places[to], status);
}

/* Each returns the `status` of the opposite call that comes next. As the last act of a function
 * they are fastest, since a return after a switch is mispredicted. */
static inline int continuation_enter(continuation *self, int status) {
    return continuation_switch(self, SIDE_INSIDE, status);
}

static inline int continuation_leave(continuation *self, int status) {
    return continuation_switch(self, SIDE_OUTSIDE, status);
}

/* Fetches the frames that a suspended continuation will return to, and the room below them where
 * its next calls will put theirs. GCC drops the call of a function that only prefetches, unless it
 * is inlined first. */
__attribute__((always_inline)) static inline void continuation_prefetch(const continuation *self) {
    const char *place = self->places[SIDE_INSIDE];
#pragma GCC unroll 16
    for (int offset = -512; offset < 512; offset += 64)
        __builtin_prefetch(place + offset, 1);
}

#endif
