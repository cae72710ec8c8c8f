/* A clock that only the test moves, so that the default time limits cost no time to test. */
#ifndef TESTS_HTTP_CLOCK_H
#define TESTS_HTTP_CLOCK_H

#include "support/common.h"

#define SECOND PRO_SECOND

/* For the whole process, until the test ends. */
void stop_clock(pro_loop *loop);

/* Runs the loop until it has nothing to do. */
void run_dry(pro_loop *loop);

/* Moves the clock in small steps, and runs the loop dry around each. */
void pass_time(pro_loop *loop, pro_time duration);

#define PASS_TIME_UNTIL(loop, condition)                                                           \
    while (!(condition))                                                                           \
    pass_time((loop), 250 * MS)

#endif
