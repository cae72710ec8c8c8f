/* Tests that cost grows no faster than the job. */
#ifndef TESTS_GROWTH_GROWTH_H
#define TESTS_GROWTH_GROWTH_H

#include "support/test.h"

#define HOUR (3600 * PRO_SECOND)

/* Does `count` units of work on a loop of its own, and releases all that it makes. */
typedef void growth_job(pro_loop *loop, size_t count);

/* Defines a test whose body is a job. It compares one job of `largest` with twenty that are each a
 * twentieth of that. A quadratic job costs twenty times as much in one piece. */
#define GROWTH_TEST(suite, name, largest)                                                          \
    static growth_job suite##_##name##_job;                                                        \
    BARE_TEST(suite, name) {                                                                       \
        check_growth(suite##_##name##_job, largest);                                               \
    }                                                                                              \
    static void suite##_##name##_job(pro_loop *loop, size_t count)

void check_growth(growth_job *job, size_t largest);

/* A job calls this when it holds the most memory. */
void note_memory(void);

/* Ops whose results are counted and released. */
typedef struct crowd {
    pro_loop *loop;
    size_t count;
    size_t ended;
    size_t failed;
    pro_op ops[];
} crowd;

/* Submits `request` `count` times. */
crowd *crowd_start(pro_loop *loop, pro_request request, size_t count);

/* Cancels all, from both ends towards the middle, so that a search from either end shows. */
void crowd_cancel(crowd *all);

/* Runs the loop until all have ended, frees them, and says how many failed. */
size_t crowd_finish(crowd *all);

/* Checks that `count` waits for `request` can all be cancelled. */
void wait_and_cancel(pro_loop *loop, pro_request request, size_t count);

#endif
