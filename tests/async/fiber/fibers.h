/* What the fiber tests share. */
#ifndef TESTS_ASYNC_FIBER_FIBERS_H
#define TESTS_ASYNC_FIBER_FIBERS_H

#include "support/test.h"

/* Defines a test whose body runs in a fiber. */
#define FIBER_TEST(suite, name)                                                                    \
    static void suite##_##name##_fiber(pro_loop *loop);                                            \
    TEST(suite, name) {                                                                            \
        run_in_fiber(loop, suite##_##name##_fiber);                                                \
    }                                                                                              \
    static void suite##_##name##_fiber(__attribute__((unused)) pro_loop *loop)

#define SUCCESS ((pro_result){0})

void run_in_fiber(pro_loop *loop, void (*body)(pro_loop *loop));

/* pro_spawn that must succeed, and a join that also releases. */
pro_fiber *spawn(pro_loop *loop, pro_fiber_fn *function, void *arg);
pro_result reap(pro_fiber *fiber);

/* Yields until what is ready, and what that sets off, has run. */
void let_others_run(void);

/* `count`, or fewer under ThreadSanitizer, which spends a megabyte on each fiber. */
int fibers_affordable(int count);

/* Fiber functions. The first stores what ended its wait in the int at `arg`, unless that is NULL.
 * The second returns the error in the int at `arg`. The third returns an owned pointer to `arg`. */
pro_fiber_fn wait_forever;
pro_fiber_fn fail_with;
pro_fiber_fn return_counted;

/* A destructor that adds one to an int. */
void count_call(void *counter);

typedef struct error_log {
    int count;
    int error;
    char name[64];
} error_log;

/* Both write to the error_log at `arg`. */
pro_fiber_error_fn log_error;
pro_unseen_error_fn log_unseen_error;

#endif
